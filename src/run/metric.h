/* A --metric: the number that a pattern points at in a line of output, read as a person would.
 *
 * The pattern's group only points. What is read is the whole number there, with its separators,
 * exponent and unit, however much of it the group holds. A metric remembers what its lines have
 * shown, over all runs and configurations, so that its costs are all in one unit. A line that could
 * be read in two ways is refused. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    BETTER_UNSTATED, /* lower, unless the line looks like a rate */
    BETTER_HIGHER,
    BETTER_LOWER,
} Better;

typedef enum {
    LINE_OTHER, /* not the metric's line */
    LINE_VALUE,
    LINE_EMPTY,   /* it holds no number above 0 */
    LINE_REFUSED, /* it is ambiguous, or disagrees with earlier lines */
} LineKind;

typedef struct Metric Metric;

/* Fails unless the pattern is a regular expression with a group. */
Metric *metric_new(const char *pattern, Better better, GError **error);
void metric_free(Metric *metric);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Metric, metric_free)

const GRegex *metric_regex(const Metric *metric);
const char *metric_pattern(const Metric *metric);

/* A cost is positive and finite, and lower is better. For a line that is empty or refused, the
 * error gives the line and the cause; it is one of usage if no line can ever be read. */
LineKind metric_read(Metric *metric, const char *line, double *cost, GError **error);

/* The size of the unit that values are converted to, which is that of the first line read; 0 until
 * then. Whoever stores costs stores this too, and sets it again before reading any more. */
double metric_scale(const Metric *metric);
void metric_set_scale(Metric *metric, double scale);
