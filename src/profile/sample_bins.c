#include "profile/sample_bins.h"

#include "host/clock.h"

#define LEAST_STEP_OF_BURSTS_NS (500 * NS_PER_MS)

/* The kernel's clocks keep their period until bursts begin. The one before that, or 0 if none do.
 */
static uint64_t period_before_bursts(const Profile *profile, guint event)
{
    if (profile->by_timer || profile->events->len != 1 || profile->samples->len == 0 ||
        !g_array_index(profile->events, ProfileEvent, event).nanoseconds)
        return 0;
    uint64_t first = profile_sample(profile, 0)->period;
    return profile_sample(profile, profile->samples->len - 1)->period > 2 * first ? first : 0;
}

SampleBin *sample_bins_new(const Profile *profile, const SampleFilter *filter, guint *count)
{
    uint64_t from = MAX(filter->from, profile->start_time);
    uint64_t to = filter->to ? MIN(filter->to, profile->end_time) : profile->end_time;
    uint64_t period = period_before_bursts(profile, filter->event);
    if (period && to > from)
        *count = (guint)CLAMP((to - from) / LEAST_STEP_OF_BURSTS_NS, 1, *count);
    SampleBin *steps = g_new0(SampleBin, *count);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        double part = sample->time > from && to > from
                          ? (double)(MIN(sample->time, to) - from) / (double)(to - from)
                          : 0;
        double samples = period ? (double)sample->period / (double)period : 1;
        SampleBin *step = &steps[MIN((guint)(part * *count), *count - 1)];
        step->kind_samples[sample->code->method->kind] += samples;
        if (sample->code->method->kind == CODE_MANAGED)
            step->tier_samples[sample->code->tier] += samples;
    }
    return steps;
}
