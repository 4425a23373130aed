/* The live process: starting it, seating the defaults, and taking slices of what was swapped in. */
#include "lab/live.h"

#include "host/clock.h"
#include "lab/live_private.h"
#include "lab/slice.h"

#define JIT_QUIET_NS (40 * NS_PER_MS)
#define LONGEST_WARM_UP_NS (2 * NS_PER_SECOND)
#define SHORTEST_SAMPLING_NS (25 * NS_PER_MS)
#define LONGEST_SAMPLING_NS (150 * NS_PER_MS)
/* Of optimised code, in a program that is timed whole. */
#define SHORTEST_LIFE_NS (300 * NS_PER_MS)

/* Of the samples. Above it the rest is too small to be a better clock than the program's own. */
static const double MOST_SAMPLED_SHARE = 0.8;

enum {
    SWAPS_PER_PROCESS = 1500, /* each leaks a few KB in the runtime, and slows the next */
    FRESH_STARTS = 2,
    SLACK_PARTS = 10, /* of a value, one may precede the swap */
    STALE_PARTS = 10, /* of a method's samples, one may be in its old code */
    LEAST_STALE = 3,
};

bool live_has_clock(const Live *live, guint method)
{
    const HotMethod *hot = lab_method(live->lab, method);
    return !live->seats[method].obstacle && pace_of(live)->busy_cpus > 0 &&
           !live->lab->options.untimed && hot->share <= MOST_SAMPLED_SHARE &&
           (hot->even || pace_of(live)->steady);
}

static const char *seldom_timed(const Live *live)
{
    return live->lab->subject->source->whole
               ? "the program is timed whole (a --metric that it prints often is far quicker)"
               : "the program prints its metric too seldom";
}

Live *live_new(Lab *lab)
{
    Live *live = g_new0(Live, 1);
    live->lab = lab;
    live->none = variant_new();
    live->clock = sample_clock_new();
    live->modules = g_array_new(false, false, sizeof(LoadedModule));
    live->count = lab->preparation->methods->len;
    live->seats = g_new0(Seat, live->count);
    const SubjectPace *pace = pace_of(live);
    bool lasts = pace->value_ns > pace->optimise_ns + SHORTEST_LIFE_NS;
    for (guint i = 0; i < live->count; i++) {
        live->seats[i].quickest_ns = UINT64_MAX;
        if (!lab->options.untimed && !pace->steady && !(lasts && live_has_clock(live, i)))
            live->seats[i].obstacle = seldom_timed(live);
    }
    return live;
}

void live_stop(Live *live)
{
    sample_clock_follow(live->clock, NULL);
    g_clear_pointer(&live->trial, trial_free);
    g_array_set_size(live->modules, 0);
    live->swaps = 0;
    for (Seat *seat = live->seats; seat < live->seats + live->count; seat++) {
        variant_free(seat->variant);
        *seat = (Seat){seat->obstacle, seat->quickest_ns};
    }
}

void live_free(Live *live)
{
    if (!live)
        return;
    live_stop(live);
    variant_free(live->none);
    sample_clock_free(live->clock);
    g_array_unref(live->modules);
    g_free(live->seats);
    g_free(live);
}

const char *live_obstacle(const Live *live, guint method)
{
    return live->seats[method].obstacle;
}

static bool is_newcomer(const Live *live, const Attempt *attempt, guint method)
{
    return attempt->variants[method] && !live->seats[method].default_hash;
}

static bool await_newcomers(Live *live, Attempt *attempt)
{
    for (guint i = 0; i < live->count; i++) {
        while (is_newcomer(live, attempt, i) && !trial_code(live->trial, i)) {
            if (clock_now_ns() - live->trial->run->start_ns > lab_optimise_patience_ns(live->lab)) {
                live->seats[i].obstacle = NOT_RECOMPILED;
                return false;
            }
            if (!live_step(live, attempt))
                return false;
        }
    }
    return true;
}

static bool start(Live *live, Attempt *attempt)
{
    g_autofree const Variant **variants = live_variants_new(live);
    live->sampled = false;
    for (guint i = 0; i < live->count; i++)
        live->sampled |= live_has_clock(live, i);
    TrialOptions options = {
        .activity = "warming up",
        .pin = live->keeps_osr ? PIN_REPLAY_PROMPT : PIN_REPLAY_EAGER,
        .sampling = live->sampled ? SAMPLING_CLOCK : SAMPLING_NONE,
        /* Callers are optimised here that the program leaves alone, and would swallow a method. */
        .watch = WATCH_APART | (live->sampled ? SAMPLE_CLOCK_WATCH : WATCH_CODE | WATCH_DETAIL),
        .variants = variants,
    };
    const Trial *trial = live->trial = trial_start(live->lab, &options, &attempt->error);
    if (!trial)
        return false;
    target_subscribe(trial->run->target, live_note_module, live);
    sample_clock_follow(live->clock, trial->run->recorder);
    sample_clock_stop(live->clock);
    recorder_set_sampling(trial->run->recorder, false); /* it slows the JIT, like all else */
    if (!await_newcomers(live, attempt))
        return false;
    while (pace_of(live)->steady && trial->run->timings.count == 0)
        if (!live_step(live, attempt))
            return false;
    uint64_t deadline = clock_now_ns() + LONGEST_WARM_UP_NS;
    while (clock_now_ns() < MIN(deadline, trial->run->last_code_ns + JIT_QUIET_NS))
        if (!live_step(live, attempt))
            return false;
    live->trial->activity = "measuring";
    return true;
}

/* For code that came of a swap. .NET 8 calls such code Tier1. */
static bool skipped_tiers(const CodeVersion *code)
{
    const GPtrArray *versions = code->method->versions;
    for (guint i = 0; i < versions->len; i++) {
        const CodeVersion *other = g_ptr_array_index(versions, i);
        if (other != code && other->rejit_id == code->rejit_id)
            return false;
    }
    return true;
}

/* Swaps in the default of each method that is new to this process. Its first optimised code is
 * never used: that may predate the values of `static readonly` fields. A method that skips the
 * tiers keeps such code for good, and then no swap gives what the user gets. */
static bool seat_newcomers(Live *live, Attempt *attempt)
{
    g_autofree uint64_t *first_hashes = g_new0(uint64_t, live->count);
    if (!await_newcomers(live, attempt))
        return false;
    for (guint i = 0; i < live->count; i++) {
        if (is_newcomer(live, attempt, i)) {
            first_hashes[i] = build_code_hash(trial_code(live->trial, i));
            live->seats[i].wanted = live->none;
        }
    }
    if (!live_swap(live, attempt))
        return false;
    attempt->seated = true;
    for (guint i = 0; i < live->count; i++) {
        Seat *seat = &live->seats[i];
        if (!is_newcomer(live, attempt, i))
            continue;
        seat->default_hash = build_code_hash(trial_code(live->trial, i));
        if (seat->default_hash != first_hashes[i] && skipped_tiers(trial_code(live->trial, i)) &&
            lab_is_worth_processes(live->lab, i)) {
            seat->obstacle = "the method skips the tiers, and compiling it again gives other code "
                             "than the program has";
            attempt->seated = false;
        }
    }
    return attempt->seated;
}

static guint varied_count(const Live *live, const Attempt *attempt)
{
    guint count = 0;
    for (guint i = 0; i < live->count; i++)
        count += attempt->variants[i] != NULL;
    return count;
}

/* A slice is of code in a new place, so that the luck of placement averages out. Among several
 * methods, each of which costs a compilation, the next change of variant will see to that. */
static bool place(Live *live, bool building, Attempt *attempt)
{
    bool several = varied_count(live, attempt) > 1;
    for (guint i = 0; i < live->count; i++) {
        Seat *seat = &live->seats[i];
        const Variant *variant = attempt->variants[i];
        bool there = variant && g_str_equal(variant_text(seat->variant), variant_text(variant));
        if (variant && (building || !there || (seat->timed && !several)))
            seat->wanted = variant;
        else if (!variant && !building && seat->variant && variant_size(seat->variant) > 0)
            seat->wanted = live->none;
    }
    uint64_t began = clock_now_ns();
    if (!live_swap(live, attempt))
        return false;
    if (!building)
        live->swap_ns = (3 * live->swap_ns + clock_now_ns() - began) / 4;
    return true;
}

/* Waiting for the next long operation would double a slice's cost. One that has only just begun
 * will do, unless its one call of the method may have begun in the old code. */
static uint64_t slack_ns(const Live *live, guint method)
{
    uint64_t slack = pace_of(live)->value_ns / SLACK_PARTS;
    bool called_often = live->seats[method].quickest_ns < slack;
    return called_often || lab_method(live->lab, method)->tier != TIER_1 ? slack : 0;
}

static SliceOrder order_new(Live *live, const Attempt *attempt, const CodeVersion **codes)
{
    SliceOrder order = {
        .clock = live->sampled ? live->clock : NULL,
        .codes = codes,
        .length_ns = CLAMP(live->swap_ns, SHORTEST_SAMPLING_NS, LONGEST_SAMPLING_NS),
        .even = true,
    };
    for (guint i = 0; i < live->count; i++) {
        order.from_ns = MAX(order.from_ns, live->seats[i].usable_ns);
        if (!attempt->variants[i])
            continue;
        codes[order.count++] = trial_code(live->trial, i);
        order.even &= lab_method(live->lab, i)->even;
        order.slack_ns = slack_ns(live, i);
        order.clock = live_has_clock(live, i) ? order.clock : NULL;
    }
    /* Short operations are kept whole, at no cost. */
    order.even &= !pace_of(live)->steady || 4 * pace_of(live)->value_ns > order.length_ns;
    return order;
}

static void slice_judge(Live *live, guint method, Measurement *result)
{
    Seat *seat = &live->seats[method];
    SampleReading samples = result->samples;
    const CodeVersion *successor = trial_code_in_tier(live->trial, method, TIER_1);
    bool superseded = lab_method(live->lab, method)->tier == TIER_OSR && successor &&
                      successor->rejit_id == trial_code(live->trial, method)->rejit_id;
    seat->timed = true;
    if (seat->placed.outcome != OUTCOME_OK)
        *result = seat->placed;
    else if (superseded || samples.stale > MAX(samples.own / STALE_PARTS, LEAST_STALE))
        measurement_fail(result, OUTCOME_VOID, "the method did not stay in the code under test");
    else if (result->cost == 0 && samples.total == 0)
        measurement_fail(result, OUTCOME_VOID, "the program took no samples");
    else if (result->cost == 0 && !sample_reading_has_clock(samples) &&
             variant_size(seat->variant) == 0)
        seat->obstacle = seldom_timed(live);
}

static bool slice(Live *live, Attempt *attempt, Measurement *results)
{
    const CodeVersion *codes[SAMPLE_CLOCK_METHODS];
    SampleReading readings[SAMPLE_CLOCK_METHODS] = {0};
    SliceOrder order = order_new(live, attempt, codes);
    if (!slice_take(live->trial, &order, &attempt->result, readings, &attempt->error) ||
        attempt->result.outcome != OUTCOME_OK || live->trial->run->finished)
        return false;
    for (guint i = 0, taken = 0; i < live->count; i++) {
        if (attempt->variants[i]) {
            results[i] = (Measurement){.cost = attempt->result.cost, .samples = readings[taken++]};
            slice_judge(live, i, &results[i]);
        }
    }
    return true;
}

static bool use(Live *live, BuildReport *report, Attempt *attempt, Measurement *results)
{
    bool wants_samples = false;
    for (guint i = 0; i < live->count; i++)
        wants_samples |= attempt->variants[i] && live_has_clock(live, i);
    recorder_set_sampling(live->trial->run->recorder, wants_samples && !report);
    if (!place(live, report != NULL, attempt))
        return false;
    attempt->shared = false;
    guint method = 0;
    while (!attempt->variants[method])
        method++;
    results[method] = live->seats[method].placed;
    if (results[method].outcome != OUTCOME_OK && varied_count(live, attempt) == 1)
        return true;
    if (!report)
        return slice(live, attempt, results);
    timing_log_forget(&live->trial->run->timings);
    return build_describe(live->trial, trial_code(live->trial, method), report, &attempt->error);
}

static bool is_obstructed(Live *live, const Variant *const *variants, const char *obstacle)
{
    bool any = false;
    for (guint i = 0; i < live->count; i++) {
        if (variants[i] && !live->seats[i].obstacle)
            live->seats[i].obstacle = obstacle;
        any |= variants[i] && live->seats[i].obstacle;
    }
    return any;
}

/* A method that turned out not to be swappable is no reason to lose a warm process. */
static void obstacles_pass(Live *live)
{
    for (Seat *seat = live->seats; seat < live->seats + live->count; seat++) {
        seat->wanted = NULL;
        seat->old = NULL;
    }
}

static bool runs_other_variants(const Live *live, const Variant *const *variants)
{
    for (guint i = 0; i < live->count; i++) {
        const Variant *running = live->seats[i].variant;
        if (running && variant_size(running) > 0 &&
            !(variants[i] && g_str_equal(variant_text(running), variant_text(variants[i]))))
            return true;
    }
    return false;
}

static void process_suit(Live *live, const Variant *const *variants)
{
    bool osr = false;
    for (guint i = 0; i < live->count; i++)
        osr |= variants[i] && lab_method(live->lab, i)->tier == TIER_OSR;
    if (live->swaps >= SWAPS_PER_PROCESS || osr != live->keeps_osr)
        live_stop(live);
    live->keeps_osr = osr;
}

bool live_try(Live *live, const Variant *const *variants, BuildReport *report, Measurement *results,
              GError **error)
{
    process_suit(live, variants);
    for (int starts = 0; starts < FRESH_STARTS;) {
        Attempt attempt = {.variants = variants, .shared = runs_other_variants(live, variants)};
        bool fresh = !live->trial, started = !fresh || start(live, &attempt);
        if (started && seat_newcomers(live, &attempt) && use(live, report, &attempt, results))
            return true;
        if (started && !attempt.error && is_obstructed(live, variants, NULL)) {
            obstacles_pass(live);
            return true;
        }
        live_stop(live);
        if (attempt.error) {
            g_propagate_error(error, attempt.error);
            return false;
        }
        /* A variant that was only built gets the blame when its own slice comes. */
        bool failed = attempt.result.outcome != OUTCOME_OK && !attempt.shared;
        const char *obstacle = fresh && failed && !attempt.seated
                                   ? "the program fails with the settings that swapping needs"
                                   : NULL;
        if (is_obstructed(live, variants, obstacle))
            return true;
        if (!failed && fresh && attempt.not_compiled)
            failed = measurement_fail(&attempt.result, OUTCOME_VOID,
                                      "the method never reached its tier");
        for (guint i = 0; failed && i < live->count; i++)
            results[i] = attempt.result;
        if (failed)
            return true;
        starts += fresh;
    }
    return is_obstructed(live, variants, "the program ends too soon");
}
