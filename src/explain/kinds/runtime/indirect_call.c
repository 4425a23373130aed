/* An interface, virtual or delegate call that no guard catches. The samples show which methods it
 * reached, and Dynamic PGO's histogram which receivers the JIT had to choose from. */
#include <string.h>

#include "explain/evidence/calls.h"
#include "explain/kind.h"
#include "host/string_list.h"

enum {
    MOST_SPELT = 4
};

static const char *const ENUMERATING[] = {"*.MoveNext", "*.get_Current", NULL};
static const char *const INDEXING[] = {"System.*.get_Item*", "System.*.get_Count*", NULL};

static const char *callees_spell(const Call *call)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < MIN(call->callee_count, MOST_SPELT); i++)
        g_string_append_printf(
            text, "%s%s",
            i == 0                        ? ""
            : i + 1 == call->callee_count ? " and "
                                          : ", ",
            analysis_name(call->analysis, call->callees[i].body->code->method->name));
    if (call->callee_count > MOST_SPELT)
        g_string_append_printf(text, " and %u more", call->callee_count - MOST_SPELT);
    return analysis_text(call->analysis, "%s", text->str);
}

static const char *remedy_choose(const Call *call, bool is_own, bool is_varied)
{
    const char *callee = call->callees[0].body->code->method->name;
    bool is_delegate = call_is_of_delegate(call);
    if (string_matches_any(callee, ENUMERATING) || string_matches_any(callee, INDEXING))
        return "Take the collection as an array, a List<T> or a span in place of an interface, and "
               "loop over that.";
    if (!is_own)
        return is_delegate ? "Write the loop yourself, with the lambda's body in it. To sort, give "
                             "the items IComparable<T> or sort by an array of keys."
                           : "Pass a struct where the method is generic in it, or write the loop "
                             "yourself.";
    if (is_delegate)
        return "Call the method itself, switch on an enum, or take a struct as a type argument "
               "(where T : struct, IOperation), which the JIT inlines.";
    return is_varied ? "Keep each type in a list of its own, or test for the common sealed types "
                       "with is. jitscope explore tries more guards."
                     : "Declare the receiver as its own sealed class, or take a struct as a type "
                       "argument.";
}

static void visit(const Call *call)
{
    Analysis *analysis = call->analysis;
    if (!call->is_dispatched)
        return;
    bool is_own = body_is_own_at(analysis, call->body, call->instruction);
    const Histogram *histogram = call_histogram(call);
    bool is_varied = call->callee_count > 1 || (histogram && histogram->count > 1);
    bool is_delegate = call_is_of_delegate(call);
    const char *how = is_delegate          ? ""
                      : call->is_interface ? " through an interface"
                                           : " virtually";
    const char *callees = callees_spell(call);
    const Cause cause = {
        .kind = "indirect-call",
        .certainty = is_own && is_varied && histogram ? CERTAINTY_CERTAIN : CERTAINTY_LIKELY,
        .text = analysis_text(
            analysis,
            is_varied
                ? "Calls %s%s, with several %s in turn, and the JIT inlines for one at most."
                : "Calls %s%s, and the JIT has not inlined the one of its %s that it reaches.",
            call_name(call), how, is_delegate ? "targets" : "types"),
        .remedy = remedy_choose(call, is_own, is_varied),
        .evidence = histogram
                        ? analysis_text(analysis, "The JIT's profile saw %s. The call reaches %s.",
                                        histogram_spell(analysis, histogram), callees)
                        : analysis_text(analysis, "The call reaches %s.", callees),
        .key = "dispatch",
        .subject = call->callees[0].body->code->method,
        .least_share = is_own ? 0.02 : 0.05};
    call_charge(call, &cause);
}

static void find(Analysis *analysis)
{
    calls_each(analysis, visit);
}

const Kind kind_indirect_call = {TURN_CALL, find};
