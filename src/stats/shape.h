/* Signs that one number does not describe a series of costs: two modes, or drift.
 * Both are doubts to report, so both keep quiet unless the evidence is plain. Costs are positive.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool found;
    double low;        /* the median of the cheaper mode */
    double high;       /* and of the dearer one */
    double high_share; /* the fraction of the costs that do */
} Modes;

typedef struct {
    bool found;
    double ratio; /* the last third's median over the first third's */
} Drift;

/* Two groups at least 4% apart, each with three costs and a tenth of them all, and a clear gap
 * between. Needs eight costs. */
Modes modes_find(const double *costs, size_t count);

/* A trend of at least 3% in costs given in the order in which they were measured. Needs eight
 * costs. */
Drift drift_find(const double *costs, size_t count);
