/* Values in a program's lines of output. */
#pragma once

#include <glib.h>

typedef enum {
    LINE_OTHER, /* not a value's line */
    LINE_VALUE,
    LINE_UNUSABLE, /* it matches, but what it holds is not the whole of a positive number */
} LineKind;

/* The number in the first group of `metric`. It has a decimal point in every locale. `unit` gets
 * the unit of time, size or count that follows it, as a static string, or "". */
LineKind line_read_metric(const char *line, const GRegex *metric, double *value, const char **unit);

/* BenchmarkDotNet's "WorkloadActual   7: 1024 op, 998700.00 ns, 975.2930 ns/op". */
LineKind line_read_iteration(const char *line, double *operations, double *nanoseconds);

/* Where "Some.Exception: message" starts, in the line that heads a printed exception or one inside
 * it; else NULL. A stack trace is long enough to push that line out of a program's last lines. */
const char *line_find_exception(const char *line);
