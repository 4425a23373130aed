/* From the nominees of an exploration's methods to its winners.
 *
 * Each nominee first loses its passengers (search/prune.h). Those whose gain is large enough to
 * show by itself are then confirmed alone, the largest first. Last, all that are left are confirmed
 * together, with any earlier winners, so that gains too small to show apart can add up to one. */
#pragma once

#include "explore/search/search.h"

/* The time to keep for the quickest possible win, with its pruning and its check. */
double winners_seconds(const Trials *trials);

/* Finishes the confirmations that were left open. */
bool winners_resume(Trials *trials, double deadline, GError **error);

/* `searches` has an entry for each study, NULL for one that is not open. `*tried` is false if none
 * had a nominee that was worth any time. It may be called again after more searching. */
bool winners_confirm(Trials *trials, Search *const *searches, double deadline, bool *tried,
                     GError **error);

/* The same for nominees that no search chose: an experiment (int) or NO_EXPERIMENT for each study,
 * with the gain that is expected of it as a logarithm. */
bool winners_confirm_given(Trials *trials, Search *const *searches, const GArray *experiments,
                           const double *gains, double deadline, GError **error);
