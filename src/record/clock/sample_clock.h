/* The rest of the program as the clock.
 *
 * Over a stretch of time, the samples in and under a varied method are counted against those in the
 * unchanged rest. The rest stands for the work done, and a slow machine slows both, so own / rest
 * is the method's cost for each unit of work. That needs no metric, and holds on any number of
 * threads. Several methods can be varied at once. The JIT and the collector count for neither side.
 *
 * It needs only a recorder, on a process that was launched or attached to:
 *
 *     recorder = sample_clock_recorder_new(frequency, &error);   watch SAMPLE_CLOCK_WATCH
 *     sample_clock_follow(clock, recorder);
 *     ...swap the variants in...
 *     sample_clock_start(clock, codes, count);
 *     do { ...step the target and the recorder...
 *          sample_clock_read(clock, from_ns, 0, readings); } while (...too few samples...);
 *     sample_clock_stop(clock);
 *
 * "Under" is as far as the method's decisions reach (reach.h); for code without an inline tree it
 * is all the way. Compare readings only between neighbouring stretches in random order, with the
 * same methods varied: the mix of work has to be the same on average. A variant that slows the rest
 * looks like a gain. */
#pragma once

#include "record/clock/reach.h"
#include "record/clock/reading.h"
#include "record/recorder.h"

#define SAMPLE_CLOCK_WATCH (WATCH_CODE | WATCH_DETAIL | WATCH_GC)

enum {
    SAMPLE_CLOCK_METHODS = 32, /* at once */
};

typedef struct SampleClock SampleClock;

SampleClock *sample_clock_new(void);
void sample_clock_free(SampleClock *clock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampleClock, sample_clock_free)

/* As fast as we can follow a program that keeps so many CPUs busy. It costs the program a tenth or
 * more of its speed. */
unsigned sample_clock_frequency(double busy_cpus);
/* The rate is lowered to what the kernel allows. Where perf_event_open is refused the profile is
 * `by_timer`, and has a few hundred samples a second. */
Recorder *sample_clock_recorder_new(unsigned frequency, GError **error);

/* Borrows the recorder until the next call; NULL for none. One clock can follow one process after
 * another, and remembers what was inlined in each. */
void sample_clock_follow(SampleClock *clock, Recorder *recorder);
/* Up to date with the recorder's code. */
Reach *sample_clock_reach(SampleClock *clock);

/* Counts from now on for these bodies of one process. The recorder forgets its earlier samples. */
void sample_clock_start(SampleClock *clock, const CodeVersion *const *codes, guint count);
/* One reading for each body, of the samples since the start with from_ns <= time < to_ns (0: now).
 * Where the program goes round and round, it is of whole rounds. Returns the count before that cut.
 */
guint sample_clock_read(SampleClock *clock, uint64_t from_ns, uint64_t to_ns,
                        SampleReading *readings);
/* Until the next start the recorder drops its samples, so memory does not grow. */
void sample_clock_stop(SampleClock *clock);
