/* Spending an exploration's time between searching its methods and confirming their nominees. */
#pragma once

#include "explore/trials.h"

/* Carries on from whatever the exploration holds, until the workload's clock says `deadline` or
 * there is nothing more to learn. The exploration must have its studies (exploration_describe). */
bool budget_spend(Trials *trials, guint kinds, double deadline, GError **error);
