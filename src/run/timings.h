/* The timings that one run has yielded, and which of them may be believed.
 *
 * A timing counts only if all of its work was done by the code under test, so each knows an
 * interval that surely holds its work. Lines that were read together (a buffered or flooding
 * program) cannot be told apart in time, and share one. Times are on CLOCK_MONOTONIC. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t start_ns, end_ns;
    uint64_t index; /* how many the program gave before it: equal indexes are equal work */
    double cost;    /* positive and finite, and lower is better */
} Timing;

typedef struct {
    GArray *kept;               /* TimedValue, in order. A flood is thinned, alike in every run */
    uint64_t count, forgotten;  /* of all so far */
    uint64_t first_ns, last_ns; /* when the first and the last ended; 0 without any */
    uint64_t last_start_ns;
} TimingLog;

/* The timings that lie wholly inside both ranges. An end of 0 means none. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint64_t from_index, to_index;
} Window;

/* Valid until the log changes. */
typedef struct {
    const Timing *first;
    guint length;
    guint moments;  /* at which they were read */
    uint64_t count; /* that they stand for */
    uint64_t span_ns;
} Selection;

void timing_log_init(TimingLog *log);
void timing_log_clear(TimingLog *log);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TimingLog, timing_log_clear)

void timing_log_add(TimingLog *log, uint64_t start_ns, uint64_t end_ns, double cost);
void timing_log_forget(TimingLog *log);

Selection timing_log_select(const TimingLog *log, Window window);

#define NEVER_SETTLED UINT64_MAX

/* Those of the first `count` timings that are warm: all since the hot code stopped changing, and
 * the last third at the least. That is fixed, so that no run gets to choose its best stretch. */
Selection timing_log_warm(const TimingLog *log, uint64_t count, uint64_t settled_ns);

/* Of the costs; NAN if there are none. */
double selection_quantile(Selection selection, double fraction);
#define selection_median(selection) selection_quantile(selection, 0.5)
