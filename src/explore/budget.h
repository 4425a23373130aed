/* Spending an exploration's time: between its methods, and for each between searching and
 * confirming. With several winners, what is left confirms them together. */
#pragma once

#include "explore/trials.h"

/* Carries on from whatever the exploration holds, until the workload's clock says `deadline` or
 * there is nothing more to learn. The exploration must have its studies (exploration_describe). */
bool budget_spend(Trials *trials, guint kinds, double deadline, GError **error);
