/* Slices as the search wants them, and keeping slow variants from coming back. */
#include "service/tuner_private.h"

enum {
    STRIKES = 2
};

double tuner_memory(const Tuner *tuner)
{
    const Service *service = tuner->swapper.service;
    return tuner->subject.pid && service
               ? toll_bytes(service->recompiled, service->recompiled_bytes)
               : 0;
}

bool tuner_check_memory(const Tuner *tuner, Measurement *result)
{
    return tuner_memory(tuner) < TOLL_MOST_BYTES ||
           !measurement_fail(result, OUTCOME_VOID, "the memory for swapping is used up");
}

double tuner_cost(const Tuner *tuner, const Variant *const *variants, SampleReading samples)
{
    double scale = 0;
    for (guint i = 0; i < tuner_method_count(tuner) && scale == 0; i++)
        scale = variants[i] ? tuner->scales[i] : 0;
    return scale * (samples.total + 0.5) / (samples.rest + 0.5);
}

/* Returns how many it has then. */
static guint strikes_add(Tuner *tuner, guint method, const Variant *variant, guint more)
{
    g_autofree char *key = g_strdup_printf("%u %s", method, variant_text(variant));
    guint strikes = GPOINTER_TO_UINT(g_hash_table_lookup(tuner->strikes, key)) + more;
    if (more)
        g_hash_table_insert(tuner->strikes, g_steal_pointer(&key), GUINT_TO_POINTER(strikes));
    return strikes;
}

static bool strikes_check(Tuner *tuner, const Variant *const *variants, Measurement *result)
{
    for (guint i = 0; i < tuner_method_count(tuner); i++) {
        if (!variants[i] || strikes_add(tuner, i, variants[i], 0) < STRIKES)
            continue;
        measurement_fail(result, OUTCOME_VOID, "it was withdrawn as clearly slower");
        result->culprit = 1 + i;
        return false;
    }
    return true;
}

/* The method that grew the most beside the rest, of those that are clearly slower than in the
 * process's own code; counted from 1, or 0. */
static guint slowest_find(const Tuner *tuner, const Variant *const *variants,
                          const Stretch *stretch, const Stretch *own)
{
    guint slowest = 0;
    double most = 0;
    for (guint i = 0; i < tuner_method_count(tuner); i++) {
        SampleReading alone = stretch->by_method[i], usual = own->by_method[i];
        alone.total = alone.own + alone.rest;
        double share = usual.own / (usual.own + usual.rest + 0.5);
        if (variants[i] && toll_is_clearly_slower(alone, share) &&
            toll_slowdown(alone, share) > most) {
            most = toll_slowdown(alone, share);
            slowest = 1 + i;
        }
    }
    return slowest;
}

/* A shift in the traffic looks the same as a slow variant, until the process's own code is watched
 * again. Every side is treated alike, so measuring again favours none. A good result has a culprit
 * if it was cut short for one. */
bool tuner_slice(Tuner *tuner, const Variant *const *variants, Stretch *stretch,
                 Measurement *result, GError **error)
{
    Swapper *swapper = &tuner->swapper;
    *stretch = (Stretch){0};
    for (guint tries = 0; tries < 2; tries++) {
        Stretch own;
        if (!strikes_check(tuner, variants, result) || !tuner_check_memory(tuner, result))
            return true;
        if (!swap_slice(swapper, variants, SLICE_SAMPLES, stretch, result, error))
            return false;
        result->cost = tuner_cost(tuner, variants, stretch->samples);
        if (!stretch->is_withdrawn || result->outcome != OUTCOME_OK)
            return true;
        if (!swap_watch_own(swapper, variants, SLICE_SAMPLES, &own, error))
            return false;
        if ((result->culprit = slowest_find(tuner, variants, stretch, &own)))
            break;
    }
    const Variant *slow = result->culprit ? variants[result->culprit - 1] : NULL;
    if (slow && variant_size(slow) > 0)
        swapper->toll.withdrawn += strikes_add(tuner, result->culprit - 1, slow, 1) == 1;
    return true;
}

/* When one method spoils the slice, the others get another with that one at its default, or left
 * out if it was at its default already. */
bool tuner_slice_each(Tuner *tuner, const Variant *const *variants, Measurement *results,
                      GError **error)
{
    const Variant *tried[LAB_MOST_METHODS] = {0};
    bool is_open[LAB_MOST_METHODS] = {0};
    guint open = 0;
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        open += is_open[i] = (tried[i] = variants[i]) != NULL;
    for (bool is_alone = open == 1; open > 0;) {
        Measurement result;
        Stretch stretch;
        if (!tuner_slice(tuner, tried, &stretch, &result, error))
            return false;
        for (guint i = 0; i < tuner_method_count(tuner); i++) {
            if (!is_open[i] || (result.culprit && result.culprit != 1 + i))
                continue;
            results[i] = result;
            results[i].samples = stretch.by_method[i];
            results[i].cost = is_alone ? result.cost : 0;
            is_open[i] = false;
            open--;
        }
        if (result.culprit) {
            const Variant **spoiler = &tried[result.culprit - 1];
            *spoiler = variant_size(*spoiler) > 0 ? tuner->none : NULL;
        }
    }
    return true;
}
