/* From a ledger of runs to figures, verdicts and doubts. `alpha` is each interval's chance of
 * missing. */
#pragma once

#include "measure/compare_ledger.h"
#include "measure/compare_result.h"

/* Budget allowing, each configuration gets this many: fewer cannot show two modes. */
enum {
    JUDGE_LEAST_ROUNDS = 8
};

/* The logarithm of a configuration's figure over the baseline's, paired by round. */
Estimate judge_effect(const Ledger *ledger, guint config, FigureKind figure);

/* Fills in the outcomes and the winner, and adds the doubts that the timings raise. */
void judge_comparison(Comparison *comparison, const Ledger *ledger, double alpha);
