/* Where a series changes its level. A series is rows of equally many numbers, one row to a moment.
 */
#pragma once

#include <glib.h>
#include <stddef.h>

typedef struct {
    const double *values; /* row after row */
    size_t rows;
    size_t columns;
} Series;

/* Cuts the series into the segments that minimise the squared distance of each row to its segment's
 * mean, plus `penalty` for each cut. No segment is shorter than `least_rows`. Returns the first row
 * of every segment but the first, ascending, as size_t. Exact, and quadratic in rows: bin long
 * series first. */
GArray *changepoints_find(Series series, double penalty, size_t least_rows);

/* The expected squared distance of a row to its segment's mean, judged from the distances between
 * neighbouring rows so that the changes themselves do not count. Penalties are multiples of this.
 */
double series_noise(Series series);
