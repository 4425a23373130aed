/* Samples one BenchmarkDotNet benchmark as BenchmarkDotNet would time it: warmed up, and only
 * within its measured iterations. */
#pragma once

#include "host/clock.h"
#include "profile/tally.h"
#include "record/capture.h"
#include "run/run.h"

#define BENCHMARK_QUIET_NS (500 * NS_PER_MS) /* several of the runtime's 100 ms tiering delays */

/* Records `options->seconds` of iterations, and narrows the filter to those. */
Profile *benchmark_record(Subject *subject, const CaptureOptions *options, SampleFilter *filter,
                          GError **error);

/* Steps a recorded run of any subject until its hot code has settled, or `most_warm_up_ns` have
 * passed since its first timing, and then for `options->seconds`. `*warm_ns` is when those began;
 * it stays 0 if the program ended first. The code had been settled for BENCHMARK_QUIET_NS by then.
 */
bool benchmark_watch(Run *run, const CaptureOptions *options, uint64_t most_warm_up_ns,
                     uint64_t *warm_ns, GError **error);
