/* Throwing: making the exception, and the search for its handler. What a handler does is its own.
 */
#include "explain/evidence/stakes.h"
#include "explain/kind.h"

#include <inttypes.h>

enum {
    MOST_TRIED = 8 /* of a line's stacks, for one whose exception was sampled */
};

static const struct {
    const char *type, *remedy;
} REMEDIES[] = {
    {"System.FormatException", "Call TryParse, or check the input first."},
    {"System.OverflowException", "Call TryParse, or check the range first."},
    {"*.KeyNotFoundException", "Call TryGetValue."},
    {"System.InvalidCastException", "Test with is or as."},
    {"System.NullReferenceException", "Test for null."},
    {"System.DivideByZeroException", "Test the divisor."},
    {"*OutOfRangeException", "Test the index or the range first."},
    {"System.IO.*NotFoundException", "Test with File.Exists or Directory.Exists."},
    {"*CanceledException", "Test IsCancellationRequested and return, or await with "
                           "ConfigureAwaitOptions.SuppressThrowing."},
    {"*",
     "Keep exceptions for what is rare: test first, call a Try method, or return a result that "
     "says what failed."},
};

static const char *remedy_for(const char *type)
{
    size_t i = 0;
    while (!g_pattern_match_simple(REMEDIES[i].type, type))
        i++;
    return REMEDIES[i].remedy;
}

static uint64_t throws_count(const Analysis *analysis, const char *type)
{
    const GArray *incidents = profile_incidents(analysis->profile);
    uint64_t count = 0;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = &g_array_index(incidents, Incident, i);
        if (incident_is_in_view(analysis, incident, INCIDENT_THROW) &&
            g_str_equal(incident->type, type))
            count += incident->count;
    }
    return count;
}

/* To two digits, since it is an estimate. */
static uint64_t count_round(uint64_t count)
{
    uint64_t unit = 1;
    while (count / unit >= 100)
        unit *= 10;
    return count / unit * unit;
}

static Cause describe(Analysis *analysis, const LineStakes *line)
{
    const Stake *lead = line->first;
    const Incident *incident = NULL;
    for (const Stake *stake = lead; stake < line->end && stake - lead < MOST_TRIED && !incident;
         stake++)
        incident = stake_typical_incident(analysis, stake, INCIDENT_THROW);
    if (!incident && !analysis_is_slight(analysis, line->share))
        doubt_missing_reasons(analysis);
    const char *name = incident ? analysis_type_name(analysis, incident->type) : "an exception";
    bool rethrows =
        trace_passes(lead->trace, lead->place.depth, NAMES("*.ExceptionDispatchInfo.Throw"));
    if (rethrows)
        line_stakes_hide_callee(line);
    Cause cause = {
        .kind = "exception",
        .certainty = CERTAINTY_CERTAIN,
        .text = analysis_text(analysis,
                              rethrows ? "Throws %s once more, as each await of a failed task does."
                                       : "Throws %s, which costs as much as thousands of calls.",
                              name),
        .remedy = remedy_for(incident ? incident->type : ""),
        .key = "exception"};
    if (incident)
        cause.evidence = analysis_text(analysis, "The program threw it about %" PRIu64 " times.",
                                       count_round(throws_count(analysis, incident->type)));
    return cause;
}

static bool body_only_throws(const Disasm *disasm)
{
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        const Instruction *instruction = &disasm->instructions[i];
        if (instruction->flow == FLOW_RETURN ||
            (instruction->flow == FLOW_JUMP && instruction->target_index == DISASM_NONE))
            return false;
    }
    return disasm->loop_count == 0;
}

/* Whether the site is in the statement that throws, or in foreign code that does nothing else. */
static bool site_prepares(Analysis *analysis, const Site *site, const Site *throw)
{
    const Disasm *disasm = body_disasm(analysis, site->body);
    int at = site_instruction(analysis, site), end = site_instruction(analysis, throw);
    if (!disasm || at == LISTING_NONE || end == LISTING_NONE)
        return false;
    const Listing *listing = site->body->listing;
    return (!site->body->has_own && body_only_throws(disasm)) ||
           (at <= end && disasm->instructions[at].block == disasm->instructions[end].block &&
            disasm->blocks[disasm->instructions[end].block].throws &&
            listing_instruction(listing, at)->line == listing_instruction(listing, end)->line);
}

static void preparations_add(Analysis *analysis, GArray *stakes, const Site *throw,
                             GHashTable *seen)
{
    for (guint i = 0; i < throw->body->sites->len; i++) {
        const Site *site = throw->body->sites->pdata[i];
        if (!site_prepares(analysis, site, throw))
            continue;
        for (guint j = 0; j < site->traces->len; j++) {
            Trace *trace = site->traces->pdata[j];
            if (g_hash_table_add(seen, trace))
                stakes_add(stakes, analysis, trace, trace_depth_of(trace, site), "making it");
        }
    }
}

/* Whether the runtime saw throws pass through the site, and all of them come from code of the
 * user's further in. A sample that has no such frame has lost it while the stack was unwound. */
static bool site_only_passes_throws(Analysis *analysis, const Site *site)
{
    const GArray *incidents = profile_incidents(analysis->profile);
    bool passes = false;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = &g_array_index(incidents, Incident, i);
        if (incident->kind != INCIDENT_THROW || !incident_passes(incident, site))
            continue;
        Place place = incident_place(analysis, incident);
        if (!place.own || place.body == site->body)
            return false;
        passes = true;
    }
    return passes;
}

static bool stake_lost_thrower(Analysis *analysis, const Stake *stake, GHashTable *known)
{
    Site *site = stake->trace->sites[stake->place.depth];
    if (stake->place.own && !g_hash_table_contains(known, site))
        g_hash_table_insert(known, site, GINT_TO_POINTER(site_only_passes_throws(analysis, site)));
    return g_hash_table_lookup(known, site);
}

static const Cause UNTRACED = {
    .kind = "exception",
    .certainty = CERTAINTY_CERTAIN,
    .text = "Throws exceptions, but the samples do not show where.",
    .remedy = "Keep exceptions for what is rare. Record with -g to see the lines.",
    .scope = SCOPE_PROGRAM,
};

/* The runtime's unwinder is hard to unwind, so some of its samples have lost their callers. */
static void find(Analysis *analysis)
{
    g_autoptr(GArray) stakes = stakes_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) throws = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) passers = g_hash_table_new(NULL, NULL);
    double untraced = 0, traced = 0;
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        guint depth;
        if (trace_cause(analysis, trace, &depth).role != ROLE_EXCEPTION)
            continue;
        g_hash_table_add(seen, trace);
        const Stake *stake =
            depth ? stakes_add(stakes, analysis, trace, depth, "finding the handler") : NULL;
        if (!stake || stake_lost_thrower(analysis, stake, passers)) {
            g_array_set_size(stakes, stakes->len - (stake != NULL));
            untraced += trace_take(trace, 1);
            continue;
        }
        if (!analysis_is_slight(analysis, trace->sites[depth]->share))
            g_hash_table_add(throws, trace->sites[depth]);
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, throws);
    for (void *throw; g_hash_table_iter_next(&iterator, &throw, NULL);)
        preparations_add(analysis, stakes, throw, seen);
    for (guint i = 0; i < stakes->len; i++)
        traced += g_array_index(stakes, Stake, i).trace->left;
    if (traced > 0)
        stakes_charge(stakes, analysis, describe, NULL,
                      (Surcharge){untraced / traced, "finding the handler"});
    else
        charge_place(analysis, &UNTRACED, &(Place){0}, untraced);
}

const Kind kind_exception = {PRECEDENCE_EVENT, find};
