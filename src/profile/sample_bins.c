/* One pass over the samples. */
#include "profile/sample_bins.h"

SampleBin *sample_bins_new(const Profile *profile, const SampleFilter *filter, guint count)
{
    SampleBin *steps = g_new0(SampleBin, count);
    uint64_t from = MAX(filter->from, profile->start_time);
    uint64_t to = filter->to ? MIN(filter->to, profile->end_time) : profile->end_time;
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        double part = sample->time > from && to > from
                          ? (double)(MIN(sample->time, to) - from) / (double)(to - from)
                          : 0;
        SampleBin *step = &steps[MIN((guint)(part * count), count - 1)];
        step->kind_samples[sample->code->method->kind]++;
        if (sample->code->method->kind == CODE_MANAGED)
            step->tier_samples[sample->code->tier]++;
    }
    return steps;
}
