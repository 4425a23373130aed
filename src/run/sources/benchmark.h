/* A benchmark of BenchmarkDotNet gives a timing about every millisecond. Under the agent they are
 * exact, and arrive in order with its other messages. Without it they come from these lines. */
#pragma once

#include <stdbool.h>

/* "WorkloadActual   7: 1024 op, 998700.00 ns, 975.2930 ns/op". */
bool line_read_iteration(const char *line, double *operations, double *nanoseconds);

/* Where "Some.Exception: message" starts, in the line that heads a printed exception or one inside
 * it; else NULL. A stack trace is long enough to push that line out of a program's last lines. */
const char *line_find_exception(const char *line);
