#include "watch/shift.h"

#include "host/clock.h"
#include "pgo/phases_split.h"

#include <math.h>

enum {
    LEAST_SAMPLES = 250,
    LEAST_TO_COMPARE = 5, /* samples in a method */
};

static const double LEAST_RISE = 0.05;
static const double MOST_REPLACED = 0.25; /* of the earlier work */

/* Whether the runtime has since made better code for the same work. */
static bool code_was_replaced(const CodeVersion *code)
{
    const GPtrArray *versions = code->method->versions;
    return code->method->kind == CODE_MANAGED && code->tier != TIER_1 &&
           versions->pdata[versions->len - 1] != code &&
           ((const CodeVersion *)versions->pdata[versions->len - 1])->load_time > 0;
}

/* The split knows a warm-up by its Tier0 code and its inline trees. A service warms up from
 * ReadyToRun code too, and after an attach there may be no trees. */
static bool tally_is_warm_up(const Profile *profile, const Tally *tally)
{
    uint64_t replaced = 0;
    for (guint i = 0; i < tally->code_count; i++)
        if (tally->code_weight[i] && code_was_replaced(profile->code_versions->pdata[i]))
            replaced += tally->code_weight[i];
    return (double)replaced > MOST_REPLACED * (double)tally->kind_weight[CODE_MANAGED];
}

static double share_of(const Tally *tally, const Method *method)
{
    for (guint rank = 0; rank < tally->methods->len; rank++)
        if (tally_method(tally, rank)->method == method)
            return tally_share(tally, tally_method(tally, rank)->weight);
    return 0;
}

static Shift shift_describe(const Tally *before, const Tally *after)
{
    Shift shift = {0};
    double most = LEAST_RISE;
    for (guint rank = 0; rank < after->methods->len; rank++) {
        const MethodTally *hot = tally_method(after, rank);
        double share = tally_share(after, hot->weight);
        if (shift.method && share < most)
            break;
        if (hot->method->kind != CODE_MANAGED)
            continue;
        Shift one = {hot->method, share_of(before, hot->method), share};
        one.has_risen = one.share - one.share_before > most;
        if (!shift.method || one.has_risen)
            shift = one;
        most = MAX(most, one.share - one.share_before);
    }
    return shift;
}

/* A chi-squared test between the first and the last few samples, by method. */
bool shift_is_possible(const Profile *profile, const SampleFilter *phase)
{
    guint first = profile_first_sample_at(profile, phase->from), end = profile->samples->len;
    guint count = MIN((end - first) / 2, LEAST_SAMPLES);
    g_autofree struct {
        guint16 early, late;
    } *methods = g_malloc0_n(profile->methods->len, sizeof *methods);
    for (guint i = 0; i < count; i++) {
        methods[profile_sample(profile, first + i)->code->method->index].early++;
        methods[profile_sample(profile, end - 1 - i)->code->method->index].late++;
    }
    double distance = 0, freedom = 0;
    for (guint i = 0; i < profile->methods->len; i++) {
        int both = methods[i].early + methods[i].late;
        if (both < LEAST_TO_COMPARE)
            continue;
        distance += pow(methods[i].early - methods[i].late, 2) / both;
        freedom++;
    }
    return distance > freedom + 4 * sqrt(2 * freedom);
}

bool shift_find(const Profile *profile, SampleFilter *phase, double least_seconds, Shift *shift)
{
    guint samples;
    g_autoptr(GArray) stretches = stretches_find(profile, phase, &samples);
    if (stretches->len < 2)
        return false;
    const Stretch *last = &g_array_index(stretches, Stretch, stretches->len - 1);
    SampleFilter earlier = *phase, later = *phase;
    earlier.to = g_array_index(stretches, Stretch, 1).start_time;
    later.from = last->start_time;
    g_autoptr(Tally) after = tally_new(profile, &later);
    uint64_t lasted = profile_sample(profile, profile->samples->len - 1)->time - later.from;
    if (after->samples < LEAST_SAMPLES || (double)lasted < least_seconds * NS_PER_SECOND)
        return false;
    *phase = later;
    g_autoptr(Tally) before = tally_new(profile, &earlier);
    if (last->resembles == 0 || tally_is_warm_up(profile, before))
        return false;
    *shift = shift_describe(before, after);
    return shift->method != NULL;
}
