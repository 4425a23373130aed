/* A share of the samples is not a cost: a program that runs for a fixed time has the same shares at
 * any speed. So shares from the observed runs are scaled by the ratio from the timed ones. */
#include "compare/cause.h"

#include "host/order.h"
#include "stats/sample.h"
#include "stats/spell.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_CHANGES = 8,
    MODE_SUSPECTS = 3,
    LEAST_IN_MODE = 2
};

static const double LEAST_CHANGE = 0.01;
static const double LEAST_DEVIATIONS = 3;
static const double LEAST_SUSPECT_SHARE = 0.1;
static const double LEAST_DELAY_S = 0.03;
/* How unlikely it must be that the slow runs are the late ones by chance, for each suspect. */
static const double MODE_ALPHA = 0.02;

static double share_variance(double share, const Observation *observation)
{
    double samples = (double)MAX(observation->samples, 1);
    return fmax(share * (1 - share), 1 / samples) / samples;
}

static void change_consider(GArray *changes, const Observation *before, const Observation *after,
                            double ratio, const ObservedMethod *method)
{
    const ObservedMethod absent = {0};
    const ObservedMethod *was = observation_method(before, method->id);
    const ObservedMethod *now = observation_method(after, method->id);
    was = was ? was : &absent;
    now = now ? now : &absent;
    double noise = sqrt(share_variance(was->share, before) +
                        ratio * ratio * share_variance(now->share, after));
    if (fabs(now->share * ratio - was->share) < fmax(LEAST_CHANGE, LEAST_DEVIATIONS * noise))
        return;
    MethodChange change = {
        .name = g_strdup(method->name),
        .before = was->share,
        .after = now->share * ratio,
        .tier_before = was->tier,
        .tier_after = now->tier,
        .inlined_before = was->inlined,
        .inlined_after = now->inlined,
    };
    g_array_append_val(changes, change);
}

ORDER_FALLING(change_compare, MethodChange, fabs(it->after - it->before));

static void change_clear(void *change)
{
    g_free(((MethodChange *)change)->name);
}

GArray *explain_changes(const Observation *before, const Observation *after, double ratio)
{
    GArray *changes = g_array_new(false, false, sizeof(MethodChange));
    g_array_set_clear_func(changes, change_clear);
    for (guint i = 0; i < before->methods->len; i++)
        change_consider(changes, before, after, ratio,
                        &g_array_index(before->methods, ObservedMethod, i));
    for (guint i = 0; i < after->methods->len; i++) {
        const ObservedMethod *method = &g_array_index(after->methods, ObservedMethod, i);
        if (!observation_method(before, method->id))
            change_consider(changes, before, after, ratio, method);
    }
    g_array_sort(changes, change_compare);
    return g_array_set_size(changes, MIN(changes->len, MOST_CHANGES));
}

ORDER_RISING(observation_compare, Observation *, (*it)->cost);

/* The first of the slow observations, or 0 if they show no gap like the one between the modes.
 * Being observed slows them all, so the timed runs' boundary does not apply. */
static guint slow_group_find(Observation *const *sorted, guint count, Modes modes)
{
    guint first_slow = 0;
    double widest = cbrt(modes.high / modes.low);
    for (guint i = LEAST_IN_MODE; i + LEAST_IN_MODE <= count; i++) {
        if (sorted[i]->cost / sorted[i - 1]->cost > widest) {
            widest = sorted[i]->cost / sorted[i - 1]->cost;
            first_slow = i;
        }
    }
    return first_slow;
}

static double ways_to_choose(guint count, guint chosen)
{
    double ways = 1;
    for (guint i = 0; i < chosen; i++)
        ways = ways * (count - i) / (i + 1);
    return ways;
}

typedef struct {
    double earliest_s, latest_s, typical_s; /* tier-up */
    double elapsed_s;
} Group;

static Group group_describe(Observation *const *members, guint count, const char *id)
{
    g_autofree double *times = g_new(double, count), *lengths = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const ObservedMethod *method = observation_method(members[i], id);
        times[i] = method ? method->optimised_s : INFINITY;
        lengths[i] = members[i]->elapsed_s;
    }
    g_autofree double *sorted = sample_sorted(times, count);
    return (Group){sorted[0], sorted[count - 1], sorted[count / 2], sample_median(lengths, count)};
}

/* A busy machine also makes a run slow and its tier-up late, but then the delay is only a small
 * part of the time that the run lost. */
static char *suspect_explain(const ObservedMethod *suspect, Group quick, Group slow)
{
    double delay = slow.typical_s - quick.typical_s;
    if (!(slow.earliest_s > quick.latest_s) ||
        delay < fmax(LEAST_DELAY_S, (slow.elapsed_s - quick.elapsed_s) / 2))
        return NULL;
    g_autofree char *late = isinf(slow.typical_s)
                                ? g_strdup("never")
                                : g_strdup_printf("after %s", spell_duration(slow.typical_s).text);
    return g_strdup_printf("Tier-up timing explains them: %s was fully optimised after %s in the "
                           "quick runs, and %s in the slow ones.",
                           suspect->name, spell_duration(quick.typical_s).text, late);
}

char *explain_modes(const GPtrArray *observations, Modes modes)
{
    guint count = observations->len;
    if (count < 2 * LEAST_IN_MODE)
        return NULL;
    g_autofree Observation **sorted = g_memdup2(observations->pdata, count * sizeof(Observation *));
    qsort(sorted, count, sizeof(Observation *), observation_compare);
    guint split = slow_group_find(sorted, count, modes);
    if (ways_to_choose(count, split) < 1 / MODE_ALPHA)
        return NULL;

    const GArray *suspects = sorted[count - 1]->methods;
    char *sentence = NULL;
    for (guint i = 0; !sentence && i < MIN(suspects->len, MODE_SUSPECTS); i++) {
        const ObservedMethod *suspect = &g_array_index(suspects, ObservedMethod, i);
        if (suspect->share >= LEAST_SUSPECT_SHARE)
            sentence = suspect_explain(suspect, group_describe(sorted, split, suspect->id),
                                       group_describe(sorted + split, count - split, suspect->id));
    }
    return sentence;
}

const ObservedMethod *explain_unoptimised(const Observation *observation)
{
    if (observation->methods->len == 0)
        return NULL;
    const ObservedMethod *hottest = &g_array_index(observation->methods, ObservedMethod, 0);
    return tier_is_warming(hottest->tier) && hottest->share >= LEAST_SUSPECT_SHARE ? hottest : NULL;
}
