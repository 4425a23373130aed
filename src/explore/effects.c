#include "explore/effects.h"

#include <math.h>

typedef struct {
    guint with, without; /* codes */
} Match;

typedef struct {
    GArray *matches;
    bool tried, matched;
    int alone;
} Tally;

static void tally_experiment(const Evidence *evidence, GHashTable *by_changes, guint index,
                             Tally *tallies)
{
    const Changes *changes = study_experiment(evidence->study, index)->changes;
    int code = evidence_code_of(evidence, index);
    guint count;
    const guint *items = changes_items(changes, &count);
    for (guint i = 0; i < count; i++) {
        Tally *tally = &tallies[items[i]];
        tally->tried = true;
        if (count == 1)
            tally->alone = (int)index;
        g_autoptr(Changes) rest = changes_toggled(changes, items[i]);
        gpointer other;
        if (code == NO_CODE || !g_hash_table_lookup_extended(by_changes, rest, NULL, &other))
            continue;
        tally->matched = true;
        Match match = {.with = (guint)code, .without = GPOINTER_TO_UINT(other)};
        if (match.with != match.without)
            g_array_append_val(tally->matches, match);
    }
}

static double code_size(const Evidence *evidence, guint code)
{
    return study_experiment(evidence->study, evidence_code(evidence, code)->experiment)->code_size;
}

static guint slice_count(const Evidence *evidence, guint code)
{
    return evidence_code(evidence, code)->ratios->len;
}

/* By the number of slices: weights from the codes' own spreads would favour lucky ones. */
static double match_weight(const Evidence *evidence, Match match)
{
    guint with = slice_count(evidence, match.with), without = slice_count(evidence, match.without);
    if (with == 0 || without == 0) /* one side is exact, or both are */
        return MAX(with + without, 1);
    return (double)with * without / (with + without);
}

/* Half of a ratio's variance is its block's default, which the block's other ratios share. That
 * adds up where they weigh on the same side. This is the factor by which it does, and at least 1.
 */
static double shared_default_factor(const Evidence *evidence, const double *weights)
{
    const GArray *slices = evidence->study->slices;
    double own = 0, shared = 0, block = 0;
    for (guint i = 0; i < slices->len; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        int code = evidence_code_of(evidence, slice->experiment);
        double weight =
            code > DEFAULT_CODE ? weights[code] / MAX(slice_count(evidence, code), 1) : 0;
        own += weight * weight;
        block += weight;
        if (i + 1 == slices->len || slice[1].block != slice->block) {
            shared += block * block;
            block = 0;
        }
    }
    return own > 0 ? fmax((own + shared) / (2 * own), 1) : 1;
}

/* Matches share codes, so the variance is summed over the codes and not over the matches. `weights`
 * has a zero for each code, before and after. */
static void effect_measure(Effect *effect, const Evidence *evidence, const GArray *matches,
                           double *weights)
{
    double total = 0, sizes = 0, variance = 0, spread = 0;
    Estimate estimate = {0};
    for (guint i = 0; i < matches->len; i++) {
        Match match = g_array_index(matches, Match, i);
        Estimate with = evidence_estimate(evidence, match.with);
        Estimate without = evidence_estimate(evidence, match.without);
        if (with.count == 0 || without.count == 0)
            continue;
        double weight = match_weight(evidence, match);
        weights[match.with] += weight;
        weights[match.without] -= weight;
        total += weight;
        sizes += code_size(evidence, match.with) - code_size(evidence, match.without);
        estimate.count++;
    }
    double factor = total > 0 ? shared_default_factor(evidence, weights) : 1;
    for (guint i = 0; i < 2 * matches->len && total > 0; i++) {
        Match match = g_array_index(matches, Match, i / 2);
        guint code = i % 2 ? match.with : match.without;
        if (weights[code] == 0)
            continue;
        Estimate part = evidence_estimate(evidence, code);
        double weight = weights[code] / total, part_variance = pow(weight * part.error, 2);
        estimate.value += weight * part.value;
        variance += part_variance;
        spread += part_variance * part_variance / part.freedom;
        weights[code] = 0;
    }
    estimate.error = sqrt(factor * variance);
    estimate.freedom = spread > 0 ? variance * variance / spread : 1; /* Welch and Satterthwaite */
    effect->matches = (guint)estimate.count;
    effect->ratio = evidence_ratio(estimate);
    effect->size_change = estimate.count ? sizes / (double)estimate.count : NAN;
}

static Effect effect_find(const Evidence *evidence, guint decision, const Tally *tally,
                          double *weights)
{
    Effect effect = {
        .decision = study_decision(evidence->study, decision),
        .inert = tally->matched && tally->matches->len == 0,
        .alone = tally->alone,
        .alone_ratio = {NAN, NAN, NAN},
    };
    effect_measure(&effect, evidence, tally->matches, weights);
    if (effect.inert) {
        effect.ratio = (Ratio){1, 1, 1};
        effect.size_change = 0;
    }
    if (tally->alone != NO_EXPERIMENT && evidence_code_of(evidence, tally->alone) != NO_CODE)
        effect.alone_ratio =
            evidence_ratio(evidence_estimate(evidence, evidence_code_of(evidence, tally->alone)));
    return effect;
}

static gint by_ratio(gconstpointer a, gconstpointer b)
{
    double first = ((const Effect *)a)->ratio.ratio, second = ((const Effect *)b)->ratio.ratio;
    if (isnan(first) || isnan(second))
        return (isnan(first) != 0) - (isnan(second) != 0);
    return (first > second) - (first < second);
}

GArray *effects_find(const Evidence *evidence)
{
    const Study *study = evidence->study;
    g_autoptr(GHashTable) by_changes = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (guint i = 0; i < study->experiments->len; i++)
        if (evidence_code_of(evidence, i) != NO_CODE)
            g_hash_table_insert(by_changes, study_experiment(study, i)->changes,
                                GINT_TO_POINTER(evidence_code_of(evidence, i)));

    g_autofree Tally *tallies = g_new(Tally, study->decisions->len);
    for (guint i = 0; i < study->decisions->len; i++)
        tallies[i] =
            (Tally){.matches = g_array_new(false, false, sizeof(Match)), .alone = NO_EXPERIMENT};
    for (guint i = 0; i < study->experiments->len; i++)
        tally_experiment(evidence, by_changes, i, tallies);

    GArray *effects = g_array_new(false, false, sizeof(Effect));
    g_autofree double *weights = g_new0(double, evidence->codes->len);
    for (guint i = 0; i < study->decisions->len; i++) {
        if (i < study->offered || tallies[i].tried) {
            Effect effect = effect_find(evidence, i, &tallies[i], weights);
            g_array_append_val(effects, effect);
        }
        g_array_unref(tallies[i].matches);
    }
    g_array_sort(effects, by_ratio);
    return effects;
}
