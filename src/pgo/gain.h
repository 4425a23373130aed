/* What changing some methods did to the CPU time that the same work takes, from samples alone.
 *
 * The code that those methods cannot reach has not changed, so its samples count the work done, on
 * the threads that run them. That holds under any load, as long as the mix of work stays. */
#pragma once

#include "profile/tally.h"
#include "stats/estimate.h"

#include <math.h>

typedef struct {
    RatioVerdict verdict;
    /* After over before, with a 95% interval. It is NaN, and the interval unbounded, where that
     * other code is too small a part. Such code finds the caches colder the less often it runs,
     * which pulls the ratio towards 1, and leaves only the verdict to be trusted. */
    Ratio ratio;
} Gain;

#define GAIN_UNKNOWN ((Gain){RATIO_UNCLEAR, {NAN, 0, INFINITY}})

/* `changed` holds Methods, and the profile needs stacks. */
Gain gain_measure(const Profile *profile, const SampleFilter *before, const SampleFilter *after,
                  const GPtrArray *changed);
