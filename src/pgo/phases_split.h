/* Where in a recording the program turns to other work. */
#pragma once

#include "profile/tally.h"

/* Below this many samples of the program's own code, no split is looked for. */
#define SPLIT_LEAST_SAMPLES 150

typedef struct {
    uint64_t start_time; /* of its first sample; the first stretch starts with the filter */
    int resembles;       /* the first earlier stretch with the same mix of code, or -1 */
} Stretch;

/* An array of at least one Stretch, in time order. `samples` receives how many were of use. */
GArray *stretches_find(const Profile *profile, const SampleFilter *filter, guint *samples);
