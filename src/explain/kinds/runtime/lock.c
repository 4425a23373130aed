/* Taking locks. Samples show only the spinning and the waking, since a thread that waits uses no
 * CPU; the waits themselves come from the runtime's events. */
#include "explain/evidence/stakes.h"
#include "explain/kind.h"
#include "explain/rules.h"
#include "host/clock.h"
#include "host/string_list.h"
#include "stats/spell.h"

#include <inttypes.h>

#define CONTENTION_REMEDY                                                                          \
    "Hold it for less, give each thread its own data and merge at the end, or use Interlocked or " \
    "a ConcurrentDictionary."

static const double LONG_WAITS = 0.4; /* of the run's length */

static const Rule RULES[] = {
    {"Threading\\.(SpinLock|ReaderWriterLock(Slim)?|SemaphoreSlim|Mutex)\\.(Try)?(Enter|Exit|Wait|"
     "Release|Acquire)",
     REACH_CALLED, "Takes or releases a lock, with {}.", CONTENTION_REMEDY},
    {"Threading\\.(SpinWait\\.Spin|Thread\\.(SpinWait|Yield))", REACH_CALLED,
     "Spins while it waits for another thread, with {}.",
     "Block on a SemaphoreSlim, an event or a Channel."},
};

#define ALL_LOCKS_REMEDY "Enumerate the dictionary itself, or keep a count with Interlocked."

static const Rule ALL_LOCKS = {
    "Collections\\.Concurrent\\.ConcurrentDictionary\\.(get_(Count|Keys|Values|IsEmpty)|ToArray|"
    "Get(Keys|Values)|AcquireAllLocks)",
    REACH_CALLED, "Takes all of a ConcurrentDictionary's locks, with {}.", ALL_LOCKS_REMEDY};

/* A lock inside what the line calls is not the user's to reshape. */
static Cause cause_fit(Cause cause, const Place *place)
{
    if (!place->through || g_str_has_prefix(place->through, "System.Threading."))
        return cause;
    if (rule_names(&ALL_LOCKS, place->through)) {
        cause.text = "Takes all of a ConcurrentDictionary's locks.";
        cause.remedy = ALL_LOCKS_REMEDY;
    } else {
        cause.remedy = "Call it less often or for many items at once, or give each thread an "
                       "instance of its own.";
    }
    return cause;
}

typedef struct {
    Place place;
    uint64_t count, ns;
} Waits;

static Waits *waits_at(GArray *all, const Place *place)
{
    for (guint i = 0; i < all->len; i++)
        if (place_order(&g_array_index(all, Waits, i).place, place) == 0)
            return &g_array_index(all, Waits, i);
    return NULL;
}

/* One Waits for each line. */
static GArray *waits_gather(Analysis *analysis)
{
    const GArray *incidents = profile_incidents(analysis->profile);
    GArray *all = g_array_new(false, false, sizeof(Waits));
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = &g_array_index(incidents, Incident, i);
        if (!incident_is_in_view(analysis, incident, INCIDENT_WAIT))
            continue;
        Place place = incident_place(analysis, incident);
        /* The runtime's own report of the wait is on the stack. */
        if (place.through && g_str_has_prefix(place.through, "System.Diagnostics.Tracing."))
            place.through = NULL;
        if (!waits_at(all, &place))
            g_array_append_val(all, (Waits){place});
        Waits *waits = waits_at(all, &place);
        waits->count += incident->count;
        waits->ns += incident->amount;
    }
    return all;
}

static Cause contention_describe(Analysis *analysis, const Waits *waits)
{
    double run_ns = (double)(analysis->last_time - analysis->first_time);
    return (Cause){.kind = "lock",
                   .certainty = CERTAINTY_CERTAIN,
                   .text = "Threads contend for this lock.",
                   .remedy = CONTENTION_REMEDY,
                   .evidence = analysis_text(
                       analysis,
                       "Threads blocked %" PRIu64
                       " times, for %s in all. The share is only their time on a CPU.",
                       waits->count, spell_duration((double)waits->ns / NS_PER_SECOND).text),
                   .key = "lock",
                   .is_pressing = waits->place.own && (double)waits->ns > LONG_WAITS * run_ns};
}

static Cause describe(Analysis *analysis, const LineStakes *line)
{
    const Waits *waits = waits_at(line->data, &line->first->place);
    if (waits)
        return cause_fit(contention_describe(analysis, waits), &line->first->place);
    if (!analysis_is_slight(analysis, line->share))
        doubt_missing_reasons(analysis);
    const Cause cause = {
        .kind = "lock",
        .certainty = CERTAINTY_CERTAIN,
        .text = "Takes a lock so often that taking it is itself the cost.",
        .remedy = "Take it once around the loop, use Interlocked, or give each thread its "
                  "own data. If only one thread gets here, do without.",
        .key = "lock",
        .least_share = 0.02};
    return cause_fit(cause, &line->first->place);
}

static bool stake_leaves(Analysis *analysis, const Stake *stake)
{
    const Site *site = stake->trace->sites[stake->depth];
    int call = site->body->listed ? site_instruction(analysis, site) : LISTING_NONE;
    const char *target =
        call == LISTING_NONE ? NULL : listing_instruction(site->body->listing, call)->target;
    const char *const *exits =
        NAMES("*MON_EXIT*", "System.Threading.*.Exit*", "System.Threading.*.Release*",
              "System.Threading.Lock+Scope.Dispose");
    return (target && string_matches_any(target, exits)) ||
           trace_passes(stake->trace, stake->depth, exits);
}

/* Leaving a lock goes with the nearest line before it that takes one. */
static void exits_move(Analysis *analysis, GArray *stakes)
{
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(Place));
    g_autoptr(GHashTable) lines = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) exits = g_ptr_array_new();
    for (guint i = 0; i < stakes->len; i++) {
        Stake *stake = &g_array_index(stakes, Stake, i);
        if (stake->place.line && stake_leaves(analysis, stake))
            g_ptr_array_add(exits, stake);
        else if (stake->place.line && g_hash_table_add(lines, (void *)stake->place.line))
            g_array_append_val(entries, stake->place);
    }
    for (guint i = 0; i < exits->len; i++) {
        Place *exit = &((Stake *)exits->pdata[i])->place;
        const ListingLine *nearest = NULL;
        for (guint j = 0; j < entries->len; j++) {
            const Place *entry = &g_array_index(entries, Place, j);
            if (entry->method == exit->method && entry->line->number <= exit->line->number &&
                (!nearest || entry->line->number > nearest->number))
                nearest = entry->line;
        }
        exit->line = nearest ? nearest : exit->line;
    }
}

static void find(Analysis *analysis)
{
    const Cause other = {
        .kind = "lock", .certainty = CERTAINTY_LIKELY, .key = "lock", .least_share = 0.03};
    rules_charge(analysis, &other, RULES, G_N_ELEMENTS(RULES));
    g_autoptr(GArray) stakes = stakes_new();
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        guint depth;
        if (trace_cause(analysis, trace, &depth).role == ROLE_LOCK && depth && trace->left > 0)
            stakes_add(stakes, analysis, trace, depth, NULL);
    }
    exits_move(analysis, stakes);
    g_autoptr(GArray) all = waits_gather(analysis);
    stakes_charge(stakes, analysis, describe, all, (Surcharge){0});
    rules_charge(analysis, &other, &ALL_LOCKS, 1);
    for (guint i = 0; i < all->len; i++) {
        const Waits *waits = &g_array_index(all, Waits, i);
        Cause cause = cause_fit(contention_describe(analysis, waits), &waits->place);
        charge_place(analysis, &cause, &waits->place, 0);
    }
}

const Kind kind_lock = {PRECEDENCE_EVENT, find};
