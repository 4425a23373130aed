#include "lab/slice.h"

#include "host/clock.h"

#define SLICE_NS (8 * NS_PER_MS)
#define LONG_SLICE_NS (30 * NS_PER_MS) /* enough, however few values it holds */

enum {
    SLICE_VALUES = 3, /* so that the median drops one that was disturbed */
    /* A program that waits much, or has little of the machine, gets this many times as long. */
    MOST_STRETCH = 5,
};

static bool values_suffice(Selection taken)
{
    return taken.span_ns >= (taken.moments >= SLICE_VALUES ? SLICE_NS : LONG_SLICE_NS);
}

static bool all_have_clock(const SampleReading *readings, guint count)
{
    for (guint i = 0; i < count; i++)
        if (!sample_reading_has_clock(readings[i]))
            return false;
    return true;
}

/* When to stop depends on the count of all samples and never on the method's, which would favour
 * one outcome. */
static bool samples_suffice(Trial *trial, const SliceOrder *order, Selection taken,
                            uint64_t from_ns, SampleReading *readings)
{
    const SubjectPace *pace = &trial->lab->preparation->pace;
    uint64_t now = clock_now_ns(), to_ns = now;
    if (!order->even && taken.length == 0)
        return false;
    if (!order->even) {
        from_ns = taken.first->start_ns;
        to_ns = from_ns + taken.span_ns;
    }
    if (to_ns < from_ns + order->length_ns)
        return false;
    guint seen = sample_clock_read(order->clock, from_ns, to_ns, readings);
    double wanted = (double)order->length_ns / NS_PER_SECOND *
                    recorder_profile(trial->run->recorder)->frequency * MAX(pace->busy_cpus, 1);
    if (seen < wanted / 1.25 && to_ns < from_ns + MOST_STRETCH * order->length_ns)
        return false;
    return !pace->steady || values_suffice(taken) || all_have_clock(readings, order->count);
}

static bool slice_await(Trial *trial, const SliceOrder *order, uint64_t from_ns,
                        Measurement *result, SampleReading *readings, GError **error)
{
    while (trial_step(trial, error)) {
        if (trial_went_wrong(trial, result) || trial->run->finished)
            return true;
        Selection taken = timing_log_select(&trial->run->timings, (Window){.from_ns = from_ns});
        if (order->clock ? samples_suffice(trial, order, taken, from_ns, readings)
                         : values_suffice(taken)) {
            bool timed = taken.length > 0 && trial->lab->preparation->pace.steady;
            result->cost = timed ? selection_median(taken) : 0;
            return true;
        }
    }
    return false;
}

bool slice_take(Trial *trial, const SliceOrder *order, Measurement *result, SampleReading *readings,
                GError **error)
{
    /* Whatever piled up while the caller was thinking belongs to another moment. */
    if (!run_step(trial->run, 0, error))
        return false;
    timing_log_forget(&trial->run->timings);
    if (order->clock)
        sample_clock_start(order->clock, order->codes, order->count);
    uint64_t from_ns = MAX(order->from_ns, clock_now_ns()) - (order->clock ? 0 : order->slack_ns);
    bool taken = slice_await(trial, order, from_ns, result, readings, error);
    if (order->clock)
        sample_clock_stop(order->clock);
    return taken;
}
