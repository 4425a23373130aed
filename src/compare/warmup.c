/* The steady state is the run's warm timings. No agent says when the code settled, so they are its
 * last third. Warm-up is the opening stretch in which most timings are unlike them.
 *
 * Work gets done at a rate of 1/cost. So by time T, past its warm-up, a process has done
 * (T - lag) / steady cost, where the lag is the start-up plus the time that slow timings lost. */
#include "compare/warmup.h"

#include "host/clock.h"
#include "stats/sample.h"

#include <math.h>

enum {
    LEAST_TIMINGS_FOR_TREND = 8
};

static const double LEAST_TOLERANCE = 0.1;
static const double TOLERATED_SPREADS = 2;
static const double CURVE_START_S = 0.01, CURVE_GROWTH = 1.25;

/* The length of the prefix in which costs unlike the steady one most outnumber those like it. A
 * stray slow one later on cannot extend it. */
static guint warmup_length(const double *costs, guint count, double steady, double tolerance)
{
    guint length = 0;
    int balance = 0, best = 0;
    for (guint i = 0; i < count; i++) {
        balance += fabs(log(costs[i] / steady)) > tolerance ? 1 : -1;
        if (balance > best) {
            best = balance;
            length = i + 1;
        }
    }
    return length;
}

static bool costs_are_moving(const double *costs, guint count)
{
    guint half = count / 2;
    double change = sample_median(costs + half, count - half) / sample_median(costs, half);
    return fabs(log(change)) > LEAST_TOLERANCE;
}

double curve_time_s(int point)
{
    return CURVE_START_S * pow(CURVE_GROWTH, point);
}

static void curve_fill(const double *times, const double *costs, guint count, double *curve)
{
    for (guint point = 0, from = 0, to = 0; point < CURVE_POINTS; point++, from = to) {
        while (to < count && times[to] < curve_time_s((int)point) * sqrt(CURVE_GROWTH))
            to++;
        curve[point] = sample_median(costs + from, to - from);
    }
}

void warmup_summarise(const TimingLog *log, uint64_t start_ns, uint64_t ready_ns, RunSummary *run)
{
    Selection warm = timing_log_warm(log, log->count, NEVER_SETTLED);
    double steady = run->figures[FIGURE_METRIC] = selection_median(warm);
    run->timings = log->count;
    for (uint64_t i = 0, reached = 1; i < MILESTONES && reached <= log->count;
         i++, reached += MAX(reached / 8, 1))
        run->milestones[i] = selection_median(timing_log_warm(log, reached, NEVER_SETTLED));
    guint count = log->kept->len, tail = count - warm.length;
    if (count < WARMUP_LEAST_TIMINGS)
        return;
    g_autofree double *times = g_new(double, count), *costs = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const Timing *timing = &g_array_index(log->kept, Timing, i);
        times[i] = (double)(timing->end_ns - start_ns) / NS_PER_SECOND;
        costs[i] = timing->cost;
    }

    double spread = sample_spread(costs + tail, count - tail) / steady;
    guint warmup = warmup_length(costs, count, steady,
                                 fmax(LEAST_TOLERANCE, log1p(TOLERATED_SPREADS * spread)));
    double ready_s = (double)(ready_ns - start_ns) / NS_PER_SECOND;
    run->figures[FIGURE_STARTUP] = run->lag_s = ready_s;
    run->figures[FIGURE_SETTLE] = warmup ? times[warmup - 1] : ready_s;
    for (guint i = 0; i < warmup; i++)
        run->lag_s += (times[i] - (i ? times[i - 1] : ready_s)) * (1 - steady / costs[i]);
    /* A few warm timings, as of a server's loads, are held against as many before them. */
    guint late = warm.length < LEAST_TIMINGS_FOR_TREND ? MIN(2 * warm.length, count) : warm.length;
    run->unsettled = warmup > tail || costs_are_moving(costs + count - late, late);
    curve_fill(times, costs, count, run->curve);
}

void warmup_equal_work(const RunSummary *a, const RunSummary *b, double *cost_a, double *cost_b)
{
    *cost_a = a->figures[FIGURE_METRIC];
    *cost_b = b->figures[FIGURE_METRIC];
    for (int i = 0;
         a->timings != b->timings && i < MILESTONES && !isnan(a->milestones[i] + b->milestones[i]);
         i++) {
        *cost_a = a->milestones[i];
        *cost_b = b->milestones[i];
    }
}

double break_even_s(double lag_a, double cost_a, double lag_b, double cost_b)
{
    if (!((lag_a - lag_b) * (cost_a - cost_b) < 0))
        return NAN;
    return (lag_a * cost_b - lag_b * cost_a) / (cost_b - cost_a);
}
