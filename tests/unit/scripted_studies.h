/* Many seeded searches of scripted workloads, summed up. The unit tests hold these figures to their
 * targets, and the bench prints them from more seeds. */
#pragma once

#include "scripted.h"

/* The share of explorations that report a winner when there is none, amid drift, outliers and two
 * modes. Odd seeds have a gain that shows under the pinned profile alone, so they always nominate.
 */
double scripted_false_wins(guint seeds, double budget);

/* The share of searches that nominate a planted 5% gain: 8 CSEs of additive effect, 7% noise in a
 * pair, 2,000 slices. */
double scripted_planted_found(guint seeds);

typedef struct {
    double search, random; /* the geometric means of the winners' true ratios */
    double matched;        /* the share of landscapes on which the search did at least as well */
} Contest;

/* On rugged landscapes of 30 decisions: the search with `trials` builds and slices, against random
 * search with five times as many. */
Contest scripted_contest(guint seeds, guint trials);
