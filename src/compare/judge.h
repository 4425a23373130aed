/* From a history of runs to figures, verdicts and doubts. `alpha` is each interval's chance of
 * missing. */
#pragma once

#include "compare/history.h"
#include "compare/result.h"

/* Budget allowing, each configuration gets this many: fewer cannot show two modes. */
enum {
    JUDGE_LEAST_ROUNDS = 8
};

/* The logarithm of a configuration's figure over the baseline's, paired by round, and for
 * the metric by piece of work. */
Estimate judge_effect(const History *history, guint config, FigureKind figure);

/* Fills in the outcomes and the winner, and adds the doubts that the timings raise. */
void judge_comparison(Comparison *comparison, const History *history, double alpha);
