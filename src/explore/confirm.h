/* Deciding whether a nominee is a winner, on evidence that played no part in choosing it: pairs of
 * fresh processes under the user's own settings, one with the variant and one without, in random
 * order. A nominee that wins on those must also leave the program's behaviour alone.
 *
 * All that one command asks for shares one chance in a hundred of a false win. That is divided
 * among its benchmarks, among their methods, and among each method's nominees over all resumed
 * runs. */
#pragma once

#include "explore/trials.h"
#include "stats/estimate.h"

/* Adds pairs until the confirmation is won or lost, or no other pair fits before the deadline. */
bool confirmation_run(Trials *trials, Confirmation *confirmation, double deadline, GError **error);

/* The logarithm of variant over default. */
Estimate confirmation_estimate(const Confirmation *confirmation);
/* With a 95% interval, which is wider where the pairs themselves decided when to stop. */
Ratio confirmation_ratio(const Confirmation *confirmation);

/* The fewest pairs that could win the next confirmation of a study. */
guint confirmation_least_pairs(const Exploration *exploration, guint study);

/* Allows for more benchmarks from now on, and reopens any win that is no longer good enough.
 * Returns whether there was one. */
bool exploration_widen_family(Exploration *exploration, guint family);

/* Takes back the wins, and ends the confirmations, of variants that a store holds as safe and that
 * are no longer thought so. */
void exploration_bar_unsafe(Exploration *exploration);

/* A study's best confirmed win, or NULL. A variant that has since failed is no winner. */
const Confirmation *exploration_winner(const Exploration *exploration, guint study);
/* The latest confirmation of a study, or of CONFIRMATION_JOINT, or NULL. */
Confirmation *exploration_latest(const Exploration *exploration, int study);
/* For each study, the experiment (int) of its winner or NO_EXPERIMENT. */
GArray *exploration_winners(const Exploration *exploration);
/* The confirmation of exactly the present winners together, or NULL. */
Confirmation *exploration_joint(const Exploration *exploration);
