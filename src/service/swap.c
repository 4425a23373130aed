#include "service/swap.h"

#include "host/clock.h"

#include <math.h>

#define HANDOVER_NS NS_PER_MS /* for calls under way to end */
#define LOOK_NS (5 * NS_PER_MS)
#define METER_NS (100 * NS_PER_MS)
#define GLANCE_NS (60 * NS_PER_MS)
#define SHORTEST_NS (40 * NS_PER_MS)
#define LONG_NS (500 * NS_PER_MS)
/* A hot method is called within so much of the process's CPU time, unless its traffic has gone. */
#define CALL_CPU_NS (500 * NS_PER_MS)
#define LEAST_PATIENCE_NS (2 * NS_PER_SECOND) /* even past the deadline */

enum {
    FEW_SAMPLES_PART = 3, /* a slice that takes long makes do with a third */
    LOAD_PATIENCE_SECONDS = 10,
    LEAST_REST = 3,
    LEAST_STALE = 4,
    MOST_STALE_PART = 4,
};

typedef struct {
    Swapper *swapper;
    const Variant *const *variants;
    Measurement *result;
    guint count;
    guint methods[SAMPLE_CLOCK_METHODS]; /* those that are varied */
    const CodeVersion *codes[SAMPLE_CLOCK_METHODS];
    MeterMessage meter; /* once the code was in place */
} Swap;

static Swap swap_make(Swapper *swapper, const Variant *const *variants, Measurement *result)
{
    Swap swap = {swapper, variants, result};
    for (guint i = 0; i < swapper->methods->len; i++)
        if (variants[i])
            swap.methods[swap.count++] = i;
    *result = (Measurement){0};
    return swap;
}

static const HotMethod *swap_method(const Swap *swap, guint index)
{
    return swap->swapper->methods->pdata[swap->methods[index]];
}

bool variants_are_default(const Variant *const *variants, guint count)
{
    for (guint i = 0; i < count; i++)
        if (variants[i] && variant_size(variants[i]) > 0)
            return false;
    return true;
}

void stretch_add(Stretch *sum, const Stretch *stretch)
{
    sample_reading_add(&sum->samples, stretch->samples);
    sum->requests += stretch->requests;
    sum->cpu_ns += stretch->cpu_ns;
}

static bool swapper_step(Swapper *swapper, const char *activity, GError **error)
{
    if (activity)
        progress_update(swapper->progress, PROGRESS_SAME, "%s", activity);
    return service_step(swapper->service, error);
}

static bool is_past_deadline(const Swapper *swapper, uint64_t since_ns)
{
    return clock_now_seconds() > swapper->deadline && clock_now_ns() > since_ns + LEAST_PATIENCE_NS;
}

static bool toll_await(Swapper *swapper, GError **error)
{
    while (clock_now_seconds() < toll_due(&swapper->toll))
        if (!swapper_step(swapper, NULL, error))
            return false;
    return true;
}

typedef struct {
    uint64_t from_ns;
    guint first_sample;
} Burst;

/* Most of what sampling costs is paid at each switch of threads. So it is fast and brief. */
static Burst burst_begin(Swapper *swapper)
{
    Recorder *recorder = swapper->service->recorder;
    guint first = recorder_profile_now(recorder)->samples->len;
    recorder_set_sampling(recorder, true);
    return (Burst){clock_now_ns(), first};
}

/* A process loses nothing while it is idle. */
static void burst_end(Swapper *swapper, Burst burst)
{
    Recorder *recorder = swapper->service->recorder;
    recorder_set_sampling(recorder, false);
    const Profile *profile = recorder_profile_now(recorder);
    double busy = (double)(profile->samples->len - burst.first_sample) / profile->frequency;
    double seconds = (double)(clock_now_ns() - burst.from_ns) / NS_PER_SECOND;
    toll_charge(&swapper->toll, clock_now_seconds(), TOLL_OF_SAMPLING * fmin(busy, seconds));
}

bool swapper_glance(Swapper *swapper, GError **error)
{
    if (!toll_await(swapper, error))
        return false;
    Burst burst = burst_begin(swapper);
    while (clock_now_ns() < burst.from_ns + GLANCE_NS)
        if (!swapper_step(swapper, NULL, error))
            return false;
    burst_end(swapper, burst);
    return true;
}

/* The index of a method whose code has not come since the request, or the count. One that was
 * asked for by the trial before can still arrive, but it is not steered as this trial asks. */
static guint first_awaited(Swap *swap, uint64_t requested_ns)
{
    for (guint i = 0; i < swap->count; i++) {
        swap->codes[i] = service_code(swap->swapper->service, swap_method(swap, i), false);
        if (!swap->codes[i] || !swap->codes[i]->rejit_id ||
            swap->codes[i]->load_time < requested_ns)
            return i;
    }
    return swap->count;
}

static bool codes_await(Swap *swap, uint64_t requested_ns, MeterMessage before, GError **error)
{
    Swapper *swapper = swap->swapper;
    MeterMessage now = before;
    uint64_t metered_ns = requested_ns;
    for (guint awaited; (awaited = first_awaited(swap, requested_ns)) < swap->count;) {
        if (now.cpu_ns - before.cpu_ns > CALL_CPU_NS || is_past_deadline(swapper, requested_ns)) {
            measurement_fail(swap->result, OUTCOME_VOID, "%s was not called",
                             swap_method(swap, awaited)->name);
            swap->result->culprit = 1 + swap->methods[awaited];
            return true;
        }
        bool is_long = clock_now_ns() > requested_ns + LEAST_PATIENCE_NS;
        if (!swapper_step(swapper, is_long ? "waiting for traffic" : NULL, error))
            return false;
        if (clock_now_ns() < metered_ns + METER_NS)
            continue;
        metered_ns = clock_now_ns();
        if (!service_meter(swapper->service, &now, error))
            return false;
    }
    return true;
}

static CodeSource code_source(const Swapper *swapper)
{
    return (CodeSource){swapper->service->steering, swapper->service->recorder, swapper->catalog};
}

static void codes_check(Swap *swap)
{
    Measurement *result = swap->result;
    for (guint i = 0; i < swap->count && result->outcome == OUTCOME_OK; i++) {
        const CodeVersion *code = swap->codes[i];
        if (!tier_is_optimised(code->tier))
            measurement_fail(result, OUTCOME_VOID, "it was compiled as %s", tier_name(code->tier));
        else if (code_source_check(code_source(swap->swapper), code,
                                   swap->variants[swap->methods[i]], result)) {
            result->code_hash = 31 * result->code_hash + build_code_hash(code);
            result->code_size += code->size;
            continue;
        }
        result->culprit = 1 + swap->methods[i];
    }
}

static char *swap_describe(const Swap *swap)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < swap->count; i++) {
        const char *changes = variant_text(swap->variants[swap->methods[i]]);
        g_string_append_printf(text, "%s%s with %s", i ? " and " : "", swap_method(swap, i)->name,
                               *changes ? changes : "nothing changed");
    }
    return g_string_free(text, false);
}

static bool swap_in(Swap *swap, GError **error)
{
    Swapper *swapper = swap->swapper;
    Service *service = swapper->service;
    MeterMessage before;
    bool accepted;
    if (!toll_await(swapper, error) || !service_meter(service, &before, error))
        return false;
    g_free(swapper->on_trial);
    swapper->on_trial = swap_describe(swap);
    uint64_t requested_ns = clock_now_ns();
    if (!service_try(service, swapper->methods, swap->variants, &accepted, error))
        return false;
    if (!accepted)
        return measurement_fail(swap->result, OUTCOME_VOID, "the runtime refused to recompile it");
    if (!codes_await(swap, requested_ns, before, error))
        return false;
    codes_check(swap);
    if (!service_meter(service, &swap->meter, error))
        return false;
    double stall = (double)(swap->meter.recompiling_ns - before.recompiling_ns) / NS_PER_SECOND;
    toll_charge(&swapper->toll, clock_now_seconds(), stall);
    swapper->toll.longest_stall = fmax(swapper->toll.longest_stall, stall);
    swapper->toll.swaps++;
    return true;
}

static bool swap_out(Swap *swap, bool keep, GError **error)
{
    bool held;
    if (!service_end_trial(swap->swapper->service, keep, &held, error))
        return false;
    g_clear_pointer(&swap->swapper->on_trial, g_free);
    return held || measurement_fail(swap->result, OUTCOME_VOID,
                                    "jitscope was silent for too long, and the old code came back");
}

bool swap_build(Swapper *swapper, const Variant *const *variants, BuildReport *report,
                Measurement *result, GError **error)
{
    Swap swap = swap_make(swapper, variants, result);
    return swap_in(&swap, error) && swap_out(&swap, false, error) &&
           (result->outcome != OUTCOME_OK ||
            code_source_describe(code_source(swapper), swap.codes[0], report, error));
}

static double usual_share(const Swap *swap)
{
    double share = 0;
    for (guint i = 0; i < swap->count; i++)
        share += swap->swapper->usual_shares[swap->methods[i]];
    return share;
}

static void samples_read(const Swap *swap, uint64_t from_ns, Stretch *stretch)
{
    SampleReading readings[SAMPLE_CLOCK_METHODS];
    sample_clock_read(swap->swapper->clock, from_ns, 0, readings);
    stretch->samples = (SampleReading){
        .own = readings[0].total - readings[0].rest,
        .rest = readings[0].rest,
        .total = readings[0].total,
    };
    for (guint i = 0; i < swap->count; i++) {
        stretch->by_method[swap->methods[i]] = readings[i];
        stretch->samples.allocating += readings[i].allocating;
    }
}

static bool has_enough(guint total, guint samples, uint64_t elapsed_ns)
{
    return elapsed_ns > SHORTEST_NS &&
           total >= (elapsed_ns > LONG_NS ? samples / FEW_SAMPLES_PART : samples);
}

/* With `on_trial`, a slowdown ends it and is charged. */
static bool stretch_watch(Swap *swap, guint samples, bool on_trial, Stretch *stretch,
                          GError **error)
{
    Swapper *swapper = swap->swapper;
    sample_clock_start(swapper->clock, swap->codes, swap->count);
    Burst burst = burst_begin(swapper);
    uint64_t from_ns = burst.from_ns + HANDOVER_NS;
    for (uint64_t looked_ns = 0;;) {
        bool is_long = clock_now_ns() > from_ns + LEAST_PATIENCE_NS;
        if (!swapper_step(swapper, is_long ? "waiting for traffic" : NULL, error))
            return false;
        if (clock_now_ns() < MAX(looked_ns, from_ns) + LOOK_NS)
            continue;
        looked_ns = clock_now_ns();
        samples_read(swap, from_ns, stretch);
        stretch->is_withdrawn =
            on_trial && toll_is_clearly_slower(stretch->samples, usual_share(swap));
        if (stretch->is_withdrawn || is_past_deadline(swapper, from_ns) ||
            has_enough(stretch->samples.total, samples, looked_ns - from_ns))
            break;
    }
    burst_end(swapper, burst);
    sample_clock_stop(swapper->clock);
    double seconds = (double)(clock_now_ns() - from_ns) / NS_PER_SECOND;
    double lost = seconds * (1 - 1 / toll_slowdown(stretch->samples, usual_share(swap)));
    if (on_trial)
        toll_charge(&swapper->toll, clock_now_seconds(), fmax(lost, 0));
    MeterMessage after;
    if (!service_meter(swapper->service, &after, error))
        return false;
    stretch->requests = after.requests - swap->meter.requests;
    stretch->cpu_ns = after.cpu_ns - swap->meter.cpu_ns;
    return true;
}

static void usual_shares_note(const Swap *swap, const Stretch *stretch)
{
    for (guint i = 0; i < swap->count; i++) {
        SampleReading reading = stretch->by_method[swap->methods[i]];
        if (reading.total > 0)
            swap->swapper->usual_shares[swap->methods[i]] = (double)reading.own / reading.total;
    }
}

bool swap_watch_own(Swapper *swapper, const Variant *const *variants, guint samples,
                    Stretch *stretch, GError **error)
{
    Measurement unused;
    Swap swap = swap_make(swapper, variants, &unused);
    *stretch = (Stretch){0};
    for (guint i = 0; i < swap.count; i++)
        if (!(swap.codes[i] = service_code(swapper->service, swap_method(&swap, i), true)))
            return true;
    if (!toll_await(swapper, error) || !service_meter(swapper->service, &swap.meter, error) ||
        !stretch_watch(&swap, samples, false, stretch, error))
        return false;
    usual_shares_note(&swap, stretch);
    return true;
}

static void stretch_judge(const Swap *swap, guint samples, const Stretch *stretch)
{
    SampleReading reading = stretch->samples;
    if (stretch->is_withdrawn)
        return;
    if (reading.total < samples / FEW_SAMPLES_PART)
        measurement_fail(swap->result, OUTCOME_VOID, "the process had too little to do");
    else if (reading.rest < LEAST_REST)
        measurement_fail(swap->result, OUTCOME_VOID,
                         "nothing else runs, against which it could be measured");
    for (guint i = 0; i < swap->count && swap->result->outcome == OUTCOME_OK; i++) {
        reading = stretch->by_method[swap->methods[i]];
        if (reading.stale < LEAST_STALE || reading.stale * MOST_STALE_PART <= reading.own)
            continue;
        measurement_fail(swap->result, OUTCOME_VOID,
                         "its calls are so long that the old code kept running");
        swap->result->culprit = 1 + swap->methods[i];
    }
}

bool swap_slice(Swapper *swapper, const Variant *const *variants, guint samples, Stretch *stretch,
                Measurement *result, GError **error)
{
    Swap swap = swap_make(swapper, variants, result);
    *stretch = (Stretch){0};
    if (!swap_in(&swap, error) ||
        (result->outcome == OUTCOME_OK && !stretch_watch(&swap, samples, true, stretch, error)))
        return false;
    if (!swap_out(&swap, false, error))
        return false;
    if (result->outcome == OUTCOME_OK)
        stretch_judge(&swap, samples, stretch);
    if (result->outcome == OUTCOME_OK && !stretch->is_withdrawn &&
        variants_are_default(variants, swapper->methods->len))
        usual_shares_note(&swap, stretch);
    return true;
}

static bool loads_await(Swapper *swapper, uint64_t count, double deadline, bool *in_time,
                        GError **error)
{
    while (swapper->service->run->timings.count < count && clock_now_seconds() < deadline)
        if (!swapper_step(swapper, "waiting for the load to end", error))
            return false;
    *in_time = swapper->service->run->timings.count >= count;
    return true;
}

/* A pair that has begun is worth finishing, even a little past the budget. */
bool swap_await_loads(Swapper *swapper, uint64_t count, bool *in_time, GError **error)
{
    double deadline = fmax(swapper->deadline, clock_now_seconds() + LOAD_PATIENCE_SECONDS);
    return loads_await(swapper, count, deadline, in_time, error);
}

bool swap_until_load_ends(Swapper *swapper, const Variant *const *variants, bool *in_time,
                          Measurement *result, GError **error)
{
    Swap swap = swap_make(swapper, variants, result);
    *in_time = true;
    return swap_in(&swap, error) &&
           (result->outcome != OUTCOME_OK ||
            loads_await(swapper, swapper->service->run->timings.count + 1,
                        clock_now_seconds() + LOAD_PATIENCE_SECONDS, in_time, error)) &&
           swap_out(&swap, false, error);
}

/* New code needs a call, and so comes a moment into the first of its loads. */
bool swap_for_loads(Swapper *swapper, const Variant *const *variants, guint loads,
                    Measurement *result, GError **error)
{
    const Run *run = swapper->service->run;
    Swap swap = swap_make(swapper, variants, result);
    bool has_just_begun = clock_now_ns() < run->timings.last_ns + METER_NS, in_time = true;
    if (!swap_in(&swap, error))
        return false;
    Window window = {.from_index = run->timings.count + !has_just_begun};
    window.to_index = window.from_index + loads;
    if ((result->outcome == OUTCOME_OK &&
         !swap_await_loads(swapper, window.to_index, &in_time, error)) ||
        !swap_out(&swap, false, error))
        return false;
    if (!in_time)
        return measurement_fail(result, OUTCOME_VOID, "the load did not end within the budget");
    result->cost = selection_median(timing_log_select(&run->timings, window));
    return true;
}

bool swap_keep(Swapper *swapper, const Variant *const *variants, Measurement *result,
               GError **error)
{
    Swap swap = swap_make(swapper, variants, result);
    return swap_in(&swap, error) && swap_out(&swap, result->outcome == OUTCOME_OK, error);
}
