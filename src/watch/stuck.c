#include "watch/stuck.h"

#include "host/clock.h"

enum {
    LEAST_SAMPLES = 3,
    MANY_PROMOTED = 10,
};

static const double LEAST_SHARE = 0.01;

/* While the runtime promotes methods, the unoptimised ones are waiting for their turn. */
static bool tiers_are_moving(const Profile *profile, uint64_t since)
{
    guint promoted = 0;
    for (guint i = 0; i < profile->code_versions->len; i++) {
        const CodeVersion *code = profile->code_versions->pdata[i];
        promoted += code->load_time > since && !code->rejit_id &&
                    (code->tier == TIER_1 || code->tier == TIER_1_INSTRUMENTED);
    }
    return promoted >= MANY_PROMOTED;
}

GArray *stuck_find(const Profile *profile, const SampleFilter *filter)
{
    GArray *found = g_array_new(false, false, sizeof(StuckCode));
    guint first = profile_first_sample_at(profile, filter->from), end = profile->samples->len;
    if (first == end)
        return found;
    uint64_t from = profile_sample(profile, first)->time;
    uint64_t span = profile_sample(profile, end - 1)->time - from;
    if (span < STUCK_SECONDS * NS_PER_SECOND)
        return found;
    SampleFilter early = *filter, late = *filter;
    early.to = from + span / 4;
    late.from = from + span / 2;
    g_autoptr(Tally) before = tally_new(profile, &early);
    g_autoptr(Tally) now = tally_new(profile, &late);
    bool are_moving = tiers_are_moving(profile, from);
    for (guint rank = 0; rank < now->methods->len; rank++) {
        const MethodTally *hot = tally_method(now, rank);
        const CodeVersion *code = hot->hottest;
        if (hot->samples < LEAST_SAMPLES || tally_share(now, hot->weight) < LEAST_SHARE)
            break;
        bool waits = tier_is_warming(code->tier) || code->tier == TIER_READY_TO_RUN;
        if (hot->method->kind == CODE_MANAGED && before->code_weight[code->index] &&
            (code->tier == TIER_MIN_OPTS || (waits && !are_moving)))
            g_array_append_vals(found, &(StuckCode){code, tally_share(now, hot->weight)}, 1);
    }
    return found;
}
