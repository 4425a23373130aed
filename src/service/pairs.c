/* The pairs of a confirmation, and the last look at a variant that has won them. */
#include "service/tuner_private.h"

#include "stats/spell.h"

#include <math.h>

enum {
    TURNS = 4,
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 12,
    COUNTED_LOADS_PART = 3,
};

static const double OWN_CODE_ALPHA = 0.1;

static char *variants_text(const Tuner *tuner, const Variant *const *variants)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        g_string_append_printf(text, "%s/", variants[i] ? variant_text(variants[i]) : "");
    return g_string_free(text, false);
}

/* A, B, B, A, in which a steady drift cancels. The caller has drawn which is A. */
static guint side_of_turn(guint turn)
{
    return (turn + 1) / 2 % 2;
}

static bool turns_take(Tuner *tuner, const Variant *const *const sides[2], Stretch sums[2],
                       Measurement results[2], GError **error)
{
    for (guint turn = 0; turn < TURNS; turn++) {
        guint side = side_of_turn(turn);
        Stretch stretch;
        if (!tuner_slice(tuner, sides[side], &stretch, &results[side], error))
            return false;
        if (results[side].outcome != OUTCOME_OK)
            return true;
        stretch_add(&sums[side], &stretch);
    }
    for (guint side = 0; side < 2; side++)
        results[side].cost = tuner_cost(tuner, sides[side], sums[side].samples);
    return true;
}

/* Both sides run in one server, so they share the loads that warm it up. */
static bool loads_take(Tuner *tuner, const Variant *const *const sides[2], Measurement results[2],
                       GError **error)
{
    guint counted = (tuner->subject.loads + COUNTED_LOADS_PART - 1) / COUNTED_LOADS_PART;
    Service *service = tuner->swapper.service;
    uint64_t warm = MAX(tuner->subject.loads - counted, service->run->timings.count + 1);
    bool in_time;
    if (!swap_await_loads(&tuner->swapper, warm, &in_time, error))
        return false;
    for (guint side = 0; side < 2 && results[0].outcome == OUTCOME_OK; side++)
        if (!swap_for_loads(&tuner->swapper, sides[side], counted, &results[side], error))
            return false;
    return true;
}

static void witness_tell(Tuner *tuner, const Variant *const *variants, const Stretch *plain,
                         const Stretch *varied)
{
    g_autofree char *text = variants_text(tuner, variants);
    Witness *witness = g_hash_table_lookup(tuner->witnesses, text);
    if (!witness)
        g_hash_table_insert(tuner->witnesses, g_strdup(text), witness = witness_new());
    witness_add(witness, plain, varied);
}

static bool has_metric(const Tuner *tuner)
{
    return tuner->subject.subject && tuner->subject.subject->metric;
}

bool pair_measure(Tuner *tuner, const Variant *const *const sides[2], Measurement results[2],
                  GError **error)
{
    results[1] = (Measurement){0};
    if (!tuner_start(tuner, true, sides[0], &results[0], error))
        return false;
    if (results[0].outcome != OUTCOME_OK) {
        results[1] = results[0];
        return true;
    }
    if (has_metric(tuner) && !tuner->options.untimed)
        return loads_take(tuner, sides, results, error);
    Stretch sums[2] = {0};
    if (!turns_take(tuner, sides, sums, results, error))
        return false;
    bool timed = results[0].outcome == OUTCOME_OK && results[1].outcome == OUTCOME_OK;
    for (guint side = 0; timed && side < 2; side++)
        if (variants_are_default(sides[side], tuner_method_count(tuner)))
            witness_tell(tuner, sides[!side], &sums[side], &sums[!side]);
    return true;
}

static bool refute(Measurement *result, const char *why)
{
    measurement_fail(result, OUTCOME_VOID, "%s", why);
    return result->is_refuted = true;
}

static bool any_differs(const Tuner *tuner, const Variant *const *variants)
{
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        if (variants[i] && tuner->differs[i])
            return true;
    return false;
}

/* The pairs were against the default compiled again, which need not be as good as the code that
 * the process has. Where it is other code, the gain has to show against that too. */
static bool own_code_check(Tuner *tuner, const Variant *const *variants, Measurement *result,
                           GError **error)
{
    double logarithms[MOST_ROUNDS];
    Ratio ratio = {NAN, 0, INFINITY};
    bool must_gain = any_differs(tuner, variants);
    for (guint round = 0; round < MOST_ROUNDS; round++) {
        Stretch own, varied;
        if (!swap_watch_own(&tuner->swapper, variants, SLICE_SAMPLES, &own, error) ||
            !tuner_slice(tuner, variants, &varied, result, error))
            return false;
        if (result->outcome != OUTCOME_OK)
            return true;
        logarithms[round] = log(result->cost / tuner_cost(tuner, variants, own.samples));
        ratio = estimate_ratio(estimate_centre(logarithms, round + 1), OWN_CODE_ALPHA);
        if (round + 1 >= LEAST_ROUNDS && (must_gain ? ratio.high : ratio.ratio) < 1)
            return true;
    }
    g_autofree char *why = g_strdup_printf("it did not beat the code that the process has, at %s",
                                           spell_ratio(ratio).text);
    return refute(result, why);
}

static void requests_report(Tuner *tuner, const Variant *const *variants, const Witness *witness)
{
    Ratio ratio = witness_requests(witness);
    if (isnan(ratio.ratio))
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        if (variants[i])
            g_string_append_printf(
                names, "%s%s", names->len ? " and " : "",
                ((const HotMethod *)tuner->preparation->methods->pdata[i])->name);
    doubts_add(
        tuner->workload.doubts, "requests",
        "By ASP.NET Core's own count, a request took %s the CPU time with the winner for %s.",
        spell_ratio(ratio).text, names->str);
}

/* A load tells of failed requests only as it ends. */
static bool load_check(Tuner *tuner, const Variant *const *variants, Measurement *result,
                       GError **error)
{
    bool in_time;
    if (!swap_until_load_ends(&tuner->swapper, variants, &in_time, result, error))
        return false;
    if (!in_time)
        doubts_add(tuner->workload.doubts, "load-unchecked",
                   "The load did not end while the winner ran, so it could not tell of failed "
                   "requests. Give one that takes a few seconds: it is repeated.");
    return true;
}

bool winner_check(Tuner *tuner, const Variant *const *variants, Measurement *result, GError **error)
{
    g_autofree char *text = variants_text(tuner, variants);
    const Witness *witness = g_hash_table_lookup(tuner->witnesses, text);
    g_autofree char *objection =
        witness && !tuner->options.untimed ? witness_object(witness) : NULL;
    if (objection)
        return refute(result, objection);
    if (!tuner_start(tuner, false, variants, result, error) ||
        (result->outcome == OUTCOME_OK && !tuner->options.untimed && !has_metric(tuner) &&
         !own_code_check(tuner, variants, result, error)) ||
        (result->outcome == OUTCOME_OK && !tuner->subject.pid &&
         !load_check(tuner, variants, result, error)))
        return false;
    if (result->outcome == OUTCOME_OK && witness)
        requests_report(tuner, variants, witness);
    return true;
}
