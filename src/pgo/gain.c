/* Leaving a sample out of the work's count only widens the interval, so any in doubt is left out:
 * those in stubs, the JIT and the collector, and those next to a caller of a changed method, since
 * a stack can lack the frame between. */
#include "pgo/gain.h"

#include "pgo/inliners.h"

enum {
    BLOCKS = 8, /* of a window. Work comes in bursts, which their spread shows. */
    LEAST_WORK_SAMPLES = 8,
};

static const double ALPHA = 0.05;
static const double LEAST_WORK_SHARE = 0.04;

typedef struct {
    const Profile *profile;
    bool *is_changed, *is_caller; /* by Method.index */
    GHashTable *threads;
} Reach;

/* Depth 0 is the sample's own. */
static const Method *method_at(const Profile *profile, const Sample *sample, guint depth)
{
    return (depth ? profile_frame(profile, sample, depth - 1)->code : sample->code)->method;
}

static void reach_learn(Reach *reach, const SampleFilter *window)
{
    const Profile *profile = reach->profile;
    guint end = sample_filter_end(window, profile);
    for (guint i = profile_first_sample_at(profile, window->from); i < end; i++) {
        const Sample *sample = profile_sample(profile, i);
        for (guint depth = 0; depth <= sample->frame_count; depth++) {
            if (!reach->is_changed[method_at(profile, sample, depth)->index])
                continue;
            g_hash_table_add(reach->threads, GUINT_TO_POINTER(sample->tid));
            if (depth < sample->frame_count)
                reach->is_caller[method_at(profile, sample, depth + 1)->index] = true;
        }
    }
}

static bool sample_counts_work(const Reach *reach, const Sample *sample)
{
    guint managed = 0;
    for (guint depth = 0; depth <= sample->frame_count; depth++) {
        const Method *method = method_at(reach->profile, sample, depth);
        bool is_near = depth < 2 || (managed == 0 && method->kind == CODE_MANAGED);
        if (reach->is_changed[method->index] || (is_near && reach->is_caller[method->index]) ||
            method->kind == CODE_JIT || method->kind == CODE_GC ||
            (depth == 0 && (method->kind == CODE_STUB || method->kind == CODE_UNKNOWN)))
            return false;
        managed += method->kind == CODE_MANAGED;
    }
    return managed > 0;
}

/* The logarithm of the samples for each one that counts work. It is enough that one window has
 * many of those, since much slower code leaves the other with few. */
static Estimate window_cost(const Reach *reach, const SampleFilter *window, bool *has_enough)
{
    const Profile *profile = reach->profile;
    guint first = profile_first_sample_at(profile, window->from);
    guint count = sample_filter_end(window, profile) - first;
    double all[BLOCKS] = {0}, work[BLOCKS] = {0}, all_sum = 0, work_sum = 0;
    for (guint i = 0; i < count; i++) {
        const Sample *sample = profile_sample(profile, first + i);
        if (!g_hash_table_contains(reach->threads, GUINT_TO_POINTER(sample->tid)))
            continue;
        bool counts = sample_counts_work(reach, sample);
        all[(uint64_t)i * BLOCKS / count]++;
        work[(uint64_t)i * BLOCKS / count] += counts;
        all_sum++;
        work_sum += counts;
    }
    if (all_sum < LEAST_WORK_SAMPLES)
        return (Estimate){NAN};
    *has_enough |= work_sum >= LEAST_WORK_SAMPLES;
    work_sum = MAX(work_sum, 1);
    double share = work_sum / all_sum, spread = 0;
    for (int i = 0; i < BLOCKS; i++)
        spread += pow(work[i] - share * all[i], 2) * BLOCKS / (BLOCKS - 1);
    return (Estimate){-log(share), sqrt(MAX(spread, work_sum * (1 - share))) / work_sum};
}

Gain gain_measure(const Profile *profile, const SampleFilter *before, const SampleFilter *after,
                  const GPtrArray *changed)
{
    g_autofree bool *is_changed = g_new0(bool, profile->methods->len);
    g_autofree bool *is_caller = g_new0(bool, profile->methods->len);
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < profile->methods->len; i++)
        for (guint j = 0; j < changed->len; j++)
            is_changed[i] |= method_same_definition(profile->methods->pdata[i], changed->pdata[j]);
    Reach reach = {profile, is_changed, is_caller, threads};
    reach_learn(&reach, before);
    reach_learn(&reach, after);
    bool has_enough = false;
    Estimate old = window_cost(&reach, before, &has_enough);
    Estimate new = window_cost(&reach, after, &has_enough);
    if (!has_enough || isnan(old.value + new.value))
        return GAIN_UNKNOWN;
    Estimate change = {new.value - old.value, hypot(old.error, new.error), BLOCKS - 1, BLOCKS};
    Ratio ratio = estimate_ratio(change, ALPHA);
    bool is_sound = exp(-MAX(old.value, new.value)) >= LEAST_WORK_SHARE;
    return (Gain){ratio_verdict(ratio), is_sound ? ratio : GAIN_UNKNOWN.ratio};
}
