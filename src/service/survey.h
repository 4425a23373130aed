/* Watching a process at work until its code has settled, and choosing what may be varied in it. */
#pragma once

#include "lab/options.h"
#include "service/swap.h"

/* Waits until a launched server is ready, and then until the hot code has stopped changing or the
 * patience is spent. Methods that have a variant (the array may be NULL) must have been optimised,
 * or the result is void; they also tell the service its process. */
bool survey_await_warm(Swapper *swapper, const LabOptions *options, const Variant *const *variants,
                       Measurement *result, GError **error);

/* The hot methods that can be swapped and put back; a doubt names those that cannot. NULL with
 * `*skipped` set, and no error, if there are none. */
Preparation *survey_choose(Swapper *swapper, const LabOptions *options, char **skipped,
                           GError **error);

/* Takes a method out of the preparation, and says why in a doubt. */
void survey_leave_alone(Preparation *preparation, guint method, const char *why);
/* For a preparation that is left without methods. The caller frees it. */
char *survey_explain_none(const Preparation *preparation);
