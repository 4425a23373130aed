/* A winner that no patch can make, such as a conditional move, often has a runner-up that one can,
 * such as a refused inline. That substitute is confirmed too, so that the patch has a figure. */
#pragma once

#include "explore/trials.h"

/* Whether each of its changes has a place in the source or the project. */
bool experiment_is_patchable(const Study *study, guint experiment);

/* For each winner that needs one, if there is time. */
bool substitutes_confirm(Trials *trials, double needed_seconds, double deadline, GError **error);
