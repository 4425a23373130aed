/* An interface, virtual or delegate call that no guard catches. The samples show which methods it
 * reached, and Dynamic PGO's histogram which receivers the JIT had to choose from. */
#include "explain/evidence/calls.h"
#include "explain/kind.h"
#include "host/string_list.h"

static const char *const ENUMERATING[] = {"*.MoveNext", "*.get_Current", NULL};
static const char *const INDEXING[] = {"System.*.get_Item*", "System.*.get_Count*", NULL};

static const char *remedy_choose(const Call *call, bool is_own, bool is_varied)
{
    const char *callee = call->callee ? call->callee->name : "";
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

static const char *evidence_spell(const Call *call, const Histogram *histogram)
{
    Analysis *analysis = call->analysis;
    if (histogram && histogram->receivers[0].name)
        return analysis_text(analysis, "The JIT's profile saw %s.",
                             histogram_spell(analysis, histogram));
    if (!call->callee)
        return NULL;
    const char *first = analysis_name(analysis, call->callee->name);
    return call->callee_count == 1
               ? analysis_text(analysis, "The call goes to %s.", first)
               : analysis_text(analysis, "The call goes to %u methods, above all to %s.",
                               call->callee_count, first);
}

static void visit(const Call *call)
{
    Analysis *analysis = call->analysis;
    if (!call->is_dispatched)
        return;
    const Histogram *histogram = call_histogram(call);
    bool is_varied = call->callee_count > 1 || (histogram && histogram->count > 1);
    /* The JIT drops a guard whose target it would not inline, and there is little to gain. */
    Body *callee = call->callee ? call->callees[0].body : NULL;
    if (!is_varied && callee &&
        (callee->self < callee->total / 2 || !body_is_brief(analysis, callee)))
        return;
    if (!is_varied && !callee && !analysis->profile->has_stacks)
        return;
    bool is_own = ownership_includes(analysis->ownership,
                                     body_method_at(analysis, call->body, call->instruction));
    bool is_delegate = call_is_of_delegate(call);
    const char *how = is_delegate          ? ""
                      : call->is_interface ? " through an interface"
                                           : " virtually";
    const Cause cause = {
        .kind = "indirect-call",
        .certainty = is_own && is_varied && histogram ? CERTAINTY_CERTAIN : CERTAINTY_LIKELY,
        .text =
            is_varied
                ? analysis_text(analysis,
                                "Calls %s%s, with several %s in turn, and the JIT inlines "
                                "for one at most.",
                                call_name(call), how, is_delegate ? "targets" : "types")
                : analysis_text(analysis,
                                "Calls %s%s, and so cannot inline the little that the callee does.",
                                call_name(call), how),
        .remedy = remedy_choose(call, is_own, is_varied),
        .evidence = evidence_spell(call, histogram),
        .key = "dispatch",
        .subject = call->callee,
        .least_share = is_own && is_varied ? 0.02 : 0.05};
    call_charge(call, &cause);
}

static void find(Analysis *analysis)
{
    calls_each(analysis, visit, NULL);
}

const Kind kind_indirect_call = {PRECEDENCE_CALL, find};
