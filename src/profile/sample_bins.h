/* A profile's samples in equal steps of time, by kind of code and by tier. One that was taken in a
 * burst counts for as many as there would have been without the pauses. */
#pragma once

#include "profile/tally.h"

typedef struct {
    double kind_samples[CODE_KIND_COUNT];
    double tier_samples[TIER_COUNT]; /* of managed code */
} SampleBin;

/* SampleBins that span the filter's window, or else the whole profile. g_free them. `*count` is
 * lowered if a step would hold too few bursts. */
SampleBin *sample_bins_new(const Profile *profile, const SampleFilter *filter, guint *count);
