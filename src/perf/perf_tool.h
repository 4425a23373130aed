/* Runs the real perf: `perf record` with the agent in the program, and `perf inject`. */
#pragma once

#include "record/recorder.h"

/* Reads the user's `perf record` options, and returns the file that they name or else perf's
 * default; the caller frees it. Fails on options whose output perf inject cannot mend. */
char *perf_tool_output(char *const *options, GError **error);

/* Fails, with the remedy, if there is no perf to run. */
bool perf_tool_check(GError **error);

/* Records `program` into `path`, with our standard streams, while the recorder follows its code.
 * Returns the finished target, whose exit is perf's and so the program's. */
Target *perf_tool_record(char *const *options, char *const *program, const char *path,
                         Recorder *recorder, GError **error);

/* Copies a perf.data, and on the way takes in the jitdumps that it mentions. */
Target *perf_tool_start_inject(const char *from, const char *to, GError **error);
bool perf_tool_await_inject(Target *target, GError **error);
