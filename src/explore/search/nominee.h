/* Choosing what to confirm. A nomination costs time and a part of the allowed error, so it goes to
 * a code that is well measured as well as promising, and to the simplest of equals. */
#pragma once

#include "explore/search/model.h"

/* The experiment that most deserves a confirmation, or NO_EXPERIMENT. It has never had one, and it
 * seems better than the default and than any confirmed winner. */
int nominee_choose(const Exploration *exploration, guint study, const Evidence *evidence,
                   const Model *model);

/* A nominee's gain for the whole program, in units of the least that could be confirmed. Nominees
 * are worth fresh processes once theirs add up to 1. NO_EXPERIMENT has 0. */
double nominee_weight(const Evidence *evidence, int experiment);

/* The least gain that is worth following, as a logarithm: any byte, or half of what a win in time
 * needs, since the search's beliefs are cautious. */
double goal_least_gain(Goal goal);
