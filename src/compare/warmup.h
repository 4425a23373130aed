/* One run's timings, reduced to start-up, warm-up and steady state. */
#pragma once

#include "compare/runner.h"
#include "run/timings.h"

/* With fewer timings than this, a run has a metric and nothing else. */
enum {
    WARMUP_LEAST_TIMINGS = 3
};

/* Fills in the metric, milestones, start-up, settling time, lag and curve of a run that was
 * launched at `start_ns` and began its work at `ready_ns`. */
void warmup_summarise(const TimingLog *log, uint64_t start_ns, uint64_t ready_ns, RunSummary *run);

/* The metric of two runs over the same pieces of work: those that both got through. */
void warmup_equal_work(const RunSummary *a, const RunSummary *b, double *cost_a, double *cost_b);

/* The middle of the span of one of RunSummary.curve's points. */
double curve_time_s(int point);

/* The run length at which two processes have done equal work, given each one's lag and steady cost.
 * NAN if the same one is ahead at every length. */
double break_even_s(double lag_a, double cost_a, double lag_b, double cost_b);
