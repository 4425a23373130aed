#include "run/timings.h"

#include "stats/sample.h"

#include <stdbool.h>

/* After this many, every third is kept, then every fifth, so memory grows as a logarithm. The steps
 * are odd, since work often alternates. */
enum {
    KEPT_WHOLE = 1 << 16
};

void timing_log_init(TimingLog *log)
{
    *log = (TimingLog){.kept = g_array_new(false, false, sizeof(Timing))};
}

void timing_log_clear(TimingLog *log)
{
    g_clear_pointer(&log->kept, g_array_unref);
}

void timing_log_add(TimingLog *log, uint64_t start_ns, uint64_t end_ns, double cost)
{
    if (end_ns > log->last_ns || log->count == 0) {
        log->last_start_ns = start_ns;
        log->last_ns = end_ns;
    }
    if (log->count == 0)
        log->first_ns = end_ns;
    Timing timing = {log->last_start_ns, log->last_ns, log->count++, cost};
    uint64_t place = timing.index - log->forgotten;
    if (place % (1 + 2 * (place / KEPT_WHOLE)) == 0)
        g_array_append_val(log->kept, timing);
}

void timing_log_forget(TimingLog *log)
{
    g_array_set_size(log->kept, 0);
    log->forgotten = log->count;
}

Selection timing_log_select(const TimingLog *log, Window window)
{
    const Timing *kept = (const Timing *)(void *)log->kept->data;
    guint end = log->kept->len, moments = 0;
    while (end > 0 && ((window.to_ns && kept[end - 1].end_ns > window.to_ns) ||
                       (window.to_index && kept[end - 1].index >= window.to_index)))
        end--;
    guint begin = end;
    for (; begin > 0 && kept[begin - 1].start_ns >= window.from_ns &&
           kept[begin - 1].index >= window.from_index;
         begin--)
        moments += begin == end || kept[begin - 1].end_ns != kept[begin].end_ns;
    if (begin == end)
        return (Selection){0};
    return (Selection){&kept[begin], end - begin, moments,
                       kept[end - 1].index + 1 - kept[begin].index,
                       kept[end - 1].end_ns - kept[begin].start_ns};
}

Selection timing_log_warm(const TimingLog *log, uint64_t count, uint64_t settled_ns)
{
    Selection settled = timing_log_select(log, (Window){settled_ns, .to_index = count});
    Selection third =
        timing_log_select(log, (Window){.from_index = 2 * count / 3, .to_index = count});
    return settled.length > third.length ? settled : third;
}

double selection_quantile(Selection selection, double fraction)
{
    g_autofree double *costs = g_new(double, selection.length);
    for (guint i = 0; i < selection.length; i++)
        costs[i] = selection.first[i].cost;
    return sample_quantile(costs, selection.length, fraction);
}
