/* Code that Dynamic PGO tuned for a receiver, or a path, which the program no longer has. While
 * that lasted all was well, so the run's later parts are searched by themselves too. */
#include "listing/stale.h"
#include "explain/evidence/calls.h"
#include "explain/kind.h"

enum {
    WINDOWS = 3 /* the whole run, its last half and its last quarter */
};

static const double SOLE_RECEIVER = 0.8; /* of a histogram */

static const char REMEDY[] =
    "Warm the program up with its real work, or give each phase its own copy of the "
    "loop. jitscope reprofile mends a running process.";

static const StaleMethod *stale_at(const GArray *found, const Site *site)
{
    for (guint i = 0; i < found->len; i++) {
        const StaleMethod *stale = &g_array_index(found, StaleMethod, i);
        g_autofree bool *fallback = stale->kind == STALE_GUARD && stale->code == site->body->code
                                        ? stale_fallback_bytes(stale->code, stale->receiver)
                                        : NULL;
        if (fallback && fallback[site->offset])
            return stale;
    }
    return NULL;
}

static void guard_visit(const Call *call)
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
        .remedy = REMEDY,
        .evidence = analysis_text(analysis,
                                  "Once it had changed, the fast path took %" G_GUINT64_FORMAT
                                  " samples and the slow one %" G_GUINT64_FORMAT ".",
                                  stale->expected_samples, stale->fallback_samples),
        .key = "guard",
        .subject = call->callee};
    call_charge(call, &cause);
}

static Cause cold_cause(Analysis *analysis, const StaleMethod *stale, const char *consequence)
{
    return (Cause){
        .kind = "stale-layout",
        .certainty = CERTAINTY_LIKELY,
        .text = analysis_text(analysis,
                              "This path seldom ran while the JIT was watching, and it never looks "
                              "again. Now the path is hot, %s.",
                              consequence),
        .remedy = REMEDY,
        .evidence = analysis_text(analysis,
                                  "It lies past the method's return, and took %" G_GUINT64_FORMAT
                                  " samples to the expected path's %" G_GUINT64_FORMAT ".",
                                  stale->fallback_samples, stale->expected_samples),
        .key = "layout",
        .subject = stale->uninlined};
}

static void cold_call_visit(const Call *call)
{
    const StaleMethod *stale = call->data;
    if (call->body->code != stale->code || call->site->offset < stale->offset ||
        call->callee != stale->uninlined)
        return;
    Cause cause = cold_cause(call->analysis, stale,
                             analysis_text(call->analysis, "and %s is not inlined in it",
                                           analysis_name(call->analysis, call->callee->name)));
    call_charge(call, &cause);
}

/* Without a call to blame, the price is that of the jump there, which its first instruction pays.
 */
static void cold_charge(Analysis *analysis, const StaleMethod *stale)
{
    Body *body = analysis_body(analysis, stale->code);
    const Listing *listing = body ? body_listing(analysis, body) : NULL;
    if (stale->uninlined) {
        calls_each(analysis, cold_call_visit, stale);
    } else if (listing) {
        Cause cause = cold_cause(analysis, stale, "but lies out of line");
        int entry = listing_instruction_at(listing, stale->offset);
        charge_samples(analysis, &cause, body, entry, entry, entry, 1);
    }
}

static void find(Analysis *analysis)
{
    SampleFilter filter = analysis->filter;
    for (int i = 0; i < WINDOWS; i++) {
        filter.from = analysis->last_time - ((analysis->last_time - analysis->first_time) >> i);
        g_autoptr(GArray) found = stale_find(analysis->profile, &filter);
        if (found->len)
            calls_each(analysis, guard_visit, found);
        for (guint j = 0; j < found->len; j++)
            if (g_array_index(found, StaleMethod, j).kind == STALE_COLD)
                cold_charge(analysis, &g_array_index(found, StaleMethod, j));
    }
}

const Kind kind_stale = {PRECEDENCE_OPERATION, find};
