/* Finds hot code that is not optimised, and that the runtime is not about to optimise. */
#pragma once

#include "profile/tally.h"

#define STUCK_SECONDS 5

typedef struct {
    const CodeVersion *code;
    double share;
} StuckCode;

/* An array of StuckCode, hottest first, among the samples from the filter's start on. It is empty
 * unless those span STUCK_SECONDS. */
GArray *stuck_find(const Profile *profile, const SampleFilter *filter);
