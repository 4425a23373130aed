/* Which of an exploration's confirmations speak for it, and for each of its methods. */
#pragma once

#include "explore/exploration.h"
#include "stats/estimate.h"

/* The logarithm of variant over default. */
Estimate confirmation_estimate(const Confirmation *confirmation);
/* A study's experiment in it, or NULL. */
Experiment *confirmation_member(const Exploration *exploration, const Confirmation *confirmation,
                                guint study);
/* Whether every experiment of `part` is one of `whole`'s. */
bool confirmation_includes(const Confirmation *whole, const Confirmation *part);

/* The best win, of one method or of several, or NULL. A variant that has since failed has none. */
Confirmation *exploration_best(const Exploration *exploration);
/* The win that speaks for a study, or NULL. If it has a part in the best win, that is the part's
 * own win or else the best itself. */
const Confirmation *exploration_winner(const Exploration *exploration, guint study);

/* These take and give an experiment (int) or NO_EXPERIMENT for each study. */
GArray *exploration_winners(const Exploration *exploration);
GArray *exploration_alone(const Exploration *exploration, guint study, int experiment);
/* The confirmation of exactly these, or NULL. */
Confirmation *exploration_confirmation_of(const Exploration *exploration,
                                          const GArray *experiments);
