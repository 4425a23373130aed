/* A call that Dynamic PGO tuned for a receiver which the program no longer has. While that receiver
 * lasted the guard held, so the run's later parts are searched by themselves too. */
#include "explain/evidence/calls.h"
#include "explain/kind.h"
#include "listing/stale.h"

enum {
    WINDOWS = 3 /* the whole run, its last half and its last quarter */
};

static const double SOLE_RECEIVER = 0.8; /* of a histogram */

static const StaleMethod *stale_at(const GArray *found, const Site *site)
{
    for (guint i = 0; i < found->len; i++) {
        const StaleMethod *stale = &g_array_index(found, StaleMethod, i);
        g_autofree bool *fallback = stale->code == site->body->code
                                        ? stale_fallback_bytes(stale->code, stale->receiver)
                                        : NULL;
        if (fallback && fallback[site->offset])
            return stale;
    }
    return NULL;
}

static void visit(const Call *call)
{
    Analysis *analysis = call->analysis;
    const StaleMethod *stale = call->is_dispatched ? stale_at(call->data, call->site) : NULL;
    const Histogram *histogram = stale ? call_histogram(call) : NULL;
    /* Where the profile knew of today's callees, the guard never held. */
    if (!stale || (histogram && histogram->receivers[0].share < SOLE_RECEIVER))
        return;
    const AddressName *expected =
        profile_address_name(analysis->profile, stale->code->process, stale->receiver);
    const char *before = !expected ? "another receiver"
                         : expected->kind == SYMBOL_TYPE
                             ? analysis_type_name(analysis, expected->name)
                             : analysis_name(analysis, expected->name);
    const Cause cause = {
        .kind = "stale-guard",
        .certainty = CERTAINTY_CERTAIN,
        .text = analysis_text(
            analysis,
            "The JIT tuned this call for %s, which it saw first, and never looks "
            "again. Now the call goes to %s, by the slow path.",
            before, call->callee ? analysis_name(analysis, call->callee->name) : "another"),
        .remedy = "Warm the program up with its real work, or give each phase its own copy of the "
                  "loop. jitscope reprofile mends a running process.",
        .evidence = analysis_text(analysis,
                                  "Once it had changed, the fast path took %" G_GUINT64_FORMAT
                                  " samples and the slow one %" G_GUINT64_FORMAT ".",
                                  stale->expected_samples, stale->fallback_samples),
        .key = "guard",
        .subject = call->callee};
    call_charge(call, &cause);
}

static void find(Analysis *analysis)
{
    SampleFilter filter = analysis->filter;
    for (int i = 0; i < WINDOWS; i++) {
        filter.from = analysis->last_time - ((analysis->last_time - analysis->first_time) >> i);
        g_autoptr(GArray) found = stale_find(analysis->profile, &filter);
        if (found->len)
            calls_each(analysis, visit, found);
    }
}

const Kind kind_stale_guard = {PRECEDENCE_OPERATION, find};
