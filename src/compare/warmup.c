/* The steady state is a fixed part of the run, its last third, so that no configuration gets to
 * choose its best stretch. Warm-up is the opening stretch in which most values are unlike it.
 *
 * Work gets done at a rate of 1/cost. So by time T, past its warm-up, a process has done
 * (T - lag) / steady cost, where the lag is the start-up plus the time that slow values lost. */
#include "compare/warmup.h"

#include "stats/sample.h"

#include <math.h>

enum {
    MOST_VALUES = 1 << 18,
    LEAST_VALUES_FOR_TREND = 8
};

static const double STEADY_PART = 1.0 / 3;
static const double LEAST_TOLERANCE = 0.1;
static const double TOLERATED_SPREADS = 2;
static const double CURVE_START_S = 0.01, CURVE_GROWTH = 1.25;

struct Timeline {
    GArray *times, *costs; /* double */
    guint64 seen, stride;
};

Timeline *timeline_new(void)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){.times = g_array_new(false, false, sizeof(double)),
                           .costs = g_array_new(false, false, sizeof(double)),
                           .stride = 1};
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    if (!timeline)
        return;
    g_array_unref(timeline->times);
    g_array_unref(timeline->costs);
    g_free(timeline);
}

static double *numbers(const GArray *array)
{
    return (double *)(void *)array->data;
}

static void array_halve(GArray *array)
{
    for (guint i = 0; 2 * i < array->len; i++)
        numbers(array)[i] = numbers(array)[2 * i];
    g_array_set_size(array, (array->len + 1) / 2);
}

void timeline_add(Timeline *timeline, double time_s, double cost)
{
    if (timeline->seen++ % timeline->stride != 0)
        return;
    g_array_append_val(timeline->times, time_s);
    g_array_append_val(timeline->costs, cost);
    if (timeline->times->len == MOST_VALUES) {
        array_halve(timeline->times);
        array_halve(timeline->costs);
        timeline->stride *= 2;
    }
}

guint timeline_count(const Timeline *timeline)
{
    return timeline->times->len;
}

double timeline_first_s(const Timeline *timeline)
{
    return timeline->times->len ? numbers(timeline->times)[0] : NAN;
}

double timeline_last_s(const Timeline *timeline)
{
    return timeline->times->len ? numbers(timeline->times)[timeline->times->len - 1] : NAN;
}

double timeline_steady_s(const Timeline *timeline)
{
    double last = timeline_last_s(timeline);
    return last - STEADY_PART * (last - timeline_first_s(timeline));
}

static guint first_value_at(const Timeline *timeline, guint from, double time_s)
{
    while (from < timeline->times->len && numbers(timeline->times)[from] < time_s)
        from++;
    return from;
}

/* The length of the prefix in which values unlike the steady one most outnumber those like it. A
 * stray slow value later on cannot extend it. */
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
    if (count < LEAST_VALUES_FOR_TREND)
        return false;
    guint half = count / 2;
    double change = sample_median(costs + half, count - half) / sample_median(costs, half);
    return fabs(log(change)) > LEAST_TOLERANCE;
}

double curve_time_s(int point)
{
    return CURVE_START_S * pow(CURVE_GROWTH, point);
}

static void curve_fill(const Timeline *timeline, double *curve)
{
    guint from = 0;
    for (int point = 0; point < CURVE_POINTS; point++) {
        guint to = first_value_at(timeline, from, curve_time_s(point) * sqrt(CURVE_GROWTH));
        curve[point] = sample_median(numbers(timeline->costs) + from, to - from);
        from = to;
    }
}

void timeline_summarise(const Timeline *timeline, double ready_s, RunSummary *run)
{
    const double *times = numbers(timeline->times), *costs = numbers(timeline->costs);
    guint count = timeline_count(timeline);
    if (count == 0)
        return;
    guint tail = first_value_at(timeline, 0, timeline_steady_s(timeline));
    double steady = run->figures[FIGURE_METRIC] = sample_median(costs + tail, count - tail);
    if (count < WARMUP_LEAST_VALUES)
        return;

    double spread = sample_spread(costs + tail, count - tail) / steady;
    guint warmup = warmup_length(costs, count, steady,
                                 fmax(LEAST_TOLERANCE, log1p(TOLERATED_SPREADS * spread)));
    run->figures[FIGURE_STARTUP] = run->lag_s = ready_s;
    run->figures[FIGURE_SETTLE] = warmup ? times[warmup - 1] : ready_s;
    for (guint i = 0; i < warmup; i++)
        run->lag_s += (times[i] - (i ? times[i - 1] : ready_s)) * (1 - steady / costs[i]);
    run->unsettled = warmup > tail || costs_are_moving(costs + tail, count - tail);
    curve_fill(timeline, run->curve);
}

double break_even_s(double lag_a, double cost_a, double lag_b, double cost_b)
{
    if (!((lag_a - lag_b) * (cost_a - cost_b) < 0))
        return NAN;
    return (lag_a * cost_b - lag_b * cost_a) / (cost_b - cost_a);
}
