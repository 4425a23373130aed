/* Turns the stretches of a recording into phases: a tally and a search for stale methods in each.
 */
#include "pgo/phases.h"

#include "code/disasm_cpu.h"
#include "host/clock.h"
#include "pgo/phases_split.h"
#include "stats/spell.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_METHODS = 10
};

static const double LEAST_METHOD_SHARE = 0.01;

/* A boundary may be a few samples out, and one hit from the wrong side counts against staleness. */
static const double EDGE_MARGIN = 0.05;

/* A guard can go stale without the methods' shares moving, so the run's end is searched on its own.
 */
static const double ENDING = 0.25;

static double seconds_at(const Profile *profile, uint64_t time)
{
    return time > profile->start_time ? (double)(time - profile->start_time) / NS_PER_SECOND : 0;
}

static Phase *phase_at(const Phases *phases, guint index)
{
    return &g_array_index(phases->phases, Phase, index);
}

/* The samples of a phase between two fractions of its length. */
static SampleFilter phase_window(const Phases *phases, guint index, double from, double to)
{
    const Phase *phase = phase_at(phases, index);
    double length = phase->end_s - phase->start_s;
    uint64_t origin = phases->profile->start_time;
    SampleFilter window = phases->filter;
    window.from = origin + (uint64_t)((phase->start_s + from * length) * NS_PER_SECOND);
    if (index + 1 < phases->phases->len || to < 1)
        window.to = origin + (uint64_t)((phase->start_s + to * length) * NS_PER_SECOND);
    return window;
}

static bool code_is_optimised(const CodeVersion *code)
{
    return code->method->kind == CODE_MANAGED && tier_is_optimised(code->tier);
}

static bool code_predates(const Phases *phases, const CodeVersion *code)
{
    return code->load_time <= phases->filter.from;
}

static int phase_that_optimised(const Phases *phases, const CodeVersion *code)
{
    if (!code_is_optimised(code) || code_predates(phases, code))
        return PHASE_NONE;
    guint index = phases->phases->len - 1;
    while (index > 0 &&
           phase_at(phases, index)->start_s > seconds_at(phases->profile, code->load_time))
        index--;
    return (int)index;
}

static void phase_add_methods(Phases *phases, guint index)
{
    Phase *phase = phase_at(phases, index);
    SampleFilter window = phase_window(phases, index, 0, 1);
    g_autoptr(Tally) tally = tally_new(phases->profile, &window);
    phase->samples = tally->samples;
    for (guint rank = 0; rank < MIN(tally->methods->len, MOST_METHODS); rank++) {
        const MethodTally *hot = tally_method(tally, rank);
        double share = tally_share(tally, hot->weight);
        if (!hot->hottest || (share < LEAST_METHOD_SHARE && rank > 0))
            break;
        PhaseMethod method = {
            .method = hot->method,
            .share = share,
            .tier = hot->method->kind == CODE_MANAGED ? hot->hottest->tier : TIER_UNKNOWN,
            .predates = code_is_optimised(hot->hottest) && code_predates(phases, hot->hottest),
            .optimised_in = phase_that_optimised(phases, hot->hottest),
            .optimised_s = NAN,
        };
        if (method.optimised_in != PHASE_NONE)
            method.optimised_s = seconds_at(phases->profile, hot->hottest->load_time);
        g_array_append_val(phase->methods, method);
    }
}

static bool phases_has_stale(const Phases *phases, const Method *method)
{
    for (guint i = 0; i < phases->stale->len; i++)
        if (g_array_index(phases->stale, PhaseStale, i).method == method)
            return true;
    return false;
}

static char *reason_with_origin(const Phases *phases, const StaleMethod *stale, int optimised_in)
{
    if (optimised_in == PHASE_NONE)
        return g_strdup_printf("%s It was optimised before the first phase.", stale->reason);
    return g_strdup_printf("%s It was optimised at %s, in phase %d.", stale->reason,
                           spell_duration(seconds_at(phases->profile, stale->code->load_time)).text,
                           optimised_in + 1);
}

static void phase_add_stale(Phases *phases, guint index, SampleFilter window)
{
    g_autoptr(GArray) found = stale_find(phases->profile, &window);
    for (guint i = 0; i < found->len; i++) {
        const StaleMethod *stale = &g_array_index(found, StaleMethod, i);
        if (phases_has_stale(phases, stale->method))
            continue;
        PhaseStale entry = {
            .method = stale->method,
            .phase = (int)index,
            .share = stale->share,
            .optimised_in = phase_that_optimised(phases, stale->code),
            .kind = stale->kind,
            .offset = stale->offset,
            .expected_samples = stale->expected_samples,
            .fallback_samples = stale->fallback_samples,
        };
        entry.reason = reason_with_origin(phases, stale, entry.optimised_in);
        g_array_append_val(phases->stale, entry);
    }
}

static void phases_add_doubts(Phases *phases, guint samples)
{
    const Profile *profile = phases->profile;
    if (samples < SPLIT_LEAST_SAMPLES)
        doubts_add(phases->doubts, "few-samples",
                   "Only %u samples fell in the program's own code, and it takes "
                   "%d to tell phases apart. Record for longer, or raise -F.",
                   samples, SPLIT_LEAST_SAMPLES);
    g_autoptr(GError) unreadable = NULL;
    if (!disasm_cpu_check(&unreadable))
        doubts_add(phases->doubts, "unsupported-cpu", "Nothing can be found stale: %s.",
                   unreadable->message);
    SampleFilter last = phase_window(phases, phases->phases->len - 1, EDGE_MARGIN, 1 - EDGE_MARGIN);
    const Method *suspect = stale_find_suspect(profile, &last);
    if (suspect && !phases_has_stale(phases, suspect))
        doubts_add(phases->doubts, "maybe-stale",
                   "%s may be stale in the last phase, but has too few "
                   "samples to tell. Record for longer, or raise -F.",
                   suspect->name);
    if (profile->lost)
        doubts_add(phases->doubts, "lost-samples", "%" PRIu64 " samples were lost.", profile->lost);
    doubts_merge(phases->doubts, profile->notes);
}

static void phase_clear(void *phase)
{
    g_array_unref(((Phase *)phase)->methods);
}

static void phase_stale_clear(void *stale)
{
    g_free(((PhaseStale *)stale)->reason);
}

static void phases_add_stretches(Phases *phases, const GArray *stretches)
{
    const Profile *profile = phases->profile;
    uint64_t end =
        phases->filter.to ? MIN(phases->filter.to, profile->end_time) : profile->end_time;
    for (guint i = 0; i < stretches->len; i++) {
        const Stretch *stretch = &g_array_index(stretches, Stretch, i);
        Phase phase = {
            .start_s = seconds_at(profile, stretch->start_time),
            .end_s = seconds_at(profile, i + 1 < stretches->len ? stretch[1].start_time : end),
            .resembles = stretch->resembles,
            .methods = g_array_new(false, false, sizeof(PhaseMethod)),
        };
        phase.end_s = fmax(phase.end_s, phase.start_s);
        g_array_append_val(phases->phases, phase);
    }
}

Phases *phases_find(const Profile *profile, const SampleFilter *filter)
{
    Phases *phases = g_new(Phases, 1);
    *phases = (Phases){
        .profile = profile,
        .filter = *filter,
        .phases = g_array_new(false, false, sizeof(Phase)),
        .stale = g_array_new(false, false, sizeof(PhaseStale)),
        .doubts = doubts_new(),
    };
    g_array_set_clear_func(phases->phases, phase_clear);
    g_array_set_clear_func(phases->stale, phase_stale_clear);

    guint samples = 0;
    g_autoptr(GArray) stretches = stretches_find(profile, filter, &samples);
    phases_add_stretches(phases, stretches);
    for (guint i = 0; i < stretches->len; i++) {
        phase_add_methods(phases, i);
        phase_add_stale(phases, i, phase_window(phases, i, EDGE_MARGIN, 1 - EDGE_MARGIN));
    }
    guint last = stretches->len - 1;
    phase_add_stale(phases, last, phase_window(phases, last, 1 - ENDING, 1));
    phases_add_doubts(phases, samples);
    return phases;
}

void phases_free(Phases *phases)
{
    if (!phases)
        return;
    g_array_unref(phases->phases);
    g_array_unref(phases->stale);
    doubts_free(phases->doubts);
    g_free(phases);
}
