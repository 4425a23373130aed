/* A profile's samples in equal steps of time, by kind of code and by tier. */
#pragma once

#include "profile/tally.h"

typedef struct {
    uint64_t kind_samples[CODE_KIND_COUNT];
    uint64_t tier_samples[TIER_COUNT]; /* of managed code */
} SampleBin;

/* `count` SampleBins that span the filter's window, or else the whole profile. g_free them. */
SampleBin *sample_bins_new(const Profile *profile, const SampleFilter *filter, guint count);
