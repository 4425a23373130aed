/* Samples one BenchmarkDotNet benchmark as BenchmarkDotNet would time it: warmed up, and only
 * within its measured iterations. */
#pragma once

#include "profile/tally.h"
#include "record/capture.h"
#include "run/subject.h"

/* Records `options->seconds` of iterations, and narrows the filter to those. */
Profile *benchmark_record(Subject *subject, const CaptureOptions *options, SampleFilter *filter,
                          GError **error);
