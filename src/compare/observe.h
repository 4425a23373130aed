/* Reduces the profile of an observed run to what a comparison keeps of it. */
#pragma once

#include "compare/runner.h"
#include "profile/tally.h"

/* Adds the hot methods among the samples in `window`, and the methods that they inlined. The JIT,
 * the collector and the like count as one method each. */
void observation_fill(Observation *observation, const Profile *profile, const SampleFilter *window,
                      uint64_t launch_ns);
