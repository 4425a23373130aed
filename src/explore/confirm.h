/* Deciding whether a nominee is a winner, on evidence that played no part in choosing it: pairs of
 * fresh processes under the user's own settings, one with the variant and one without, in random
 * order. A nominee that wins on those must also leave the program's behaviour alone.
 *
 * All that one command asks for shares one chance in a hundred of a false win. That is divided
 * among its benchmarks, and among each one's confirmations over all resumed runs, whether they are
 * of one method or of many. */
#pragma once

#include "explore/standings.h"
#include "explore/trials.h"
#include "stats/estimate.h"

/* Adds pairs until the confirmation is won or lost, or no other pair fits before the deadline. */
bool confirmation_run(Trials *trials, Confirmation *confirmation, double deadline, GError **error);
/* Adds a few pairs to a win, for the sake of its figure. They can also take it back. */
bool confirmation_refine(Trials *trials, Confirmation *confirmation, double deadline,
                         GError **error);

/* With a 95% interval. A win's is wider if the pairs themselves decided when to stop, and holds
 * nine in ten of the single pairs too. */
Ratio confirmation_ratio(const Confirmation *confirmation);

/* Whether all was measured in a process that was running already, which cannot be resumed. */
bool exploration_is_attached(const Exploration *exploration);
/* "fresh processes", or what stood in for them. */
const char *confirmation_place(const Exploration *exploration);
/* "6 pairs of fresh processes". The caller frees it. */
char *confirmation_evidence(const Exploration *exploration, const Confirmation *confirmation);

/* The fewest pairs that could win the next confirmation. */
guint confirmation_least_pairs(const Exploration *exploration);

/* Allows for more benchmarks from now on, and reopens any win that is no longer good enough.
 * Returns whether there was one. */
bool exploration_widen_family(Exploration *exploration, guint family);
/* The same after pairs from elsewhere were added. */
bool exploration_review_wins(Exploration *exploration);

/* Takes back the wins, and ends the confirmations, of variants that a store holds as safe and that
 * are no longer thought so. */
void exploration_bar_unsafe(Exploration *exploration);
