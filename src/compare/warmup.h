/* One run's metric values over time, reduced to start-up, warm-up and steady state. */
#pragma once

#include "compare/runner.h"

/* With fewer values than this, a run has a metric and nothing else. */
enum {
    WARMUP_LEAST_VALUES = 3
};

/* Bounded in size: when it grows large it keeps every second value, then every fourth. */
typedef struct Timeline Timeline;

Timeline *timeline_new(void);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* `time_s` is when the value ended, from the launch. */
void timeline_add(Timeline *timeline, double time_s, double cost);
guint timeline_count(const Timeline *timeline);

/* When the first and the last value ended, and where the last third between them begins. NAN if
 * there are no values. */
double timeline_first_s(const Timeline *timeline);
double timeline_last_s(const Timeline *timeline);
double timeline_steady_s(const Timeline *timeline);

/* Fills in the metric, start-up, settling time, lag and curve. Work began at `ready_s`. */
void timeline_summarise(const Timeline *timeline, double ready_s, RunSummary *run);

/* The middle of the span of one of RunSummary.curve's points. */
double curve_time_s(int point);

/* The run length at which two processes have done equal work, given each one's lag and steady cost.
 * NAN if the same one is ahead at every length. */
double break_even_s(double lag_a, double cost_a, double lag_b, double cost_b);
