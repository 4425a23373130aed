#include "explore/evidence.h"

#include "stats/distribution.h"
#include "stats/sample.h"

#include <math.h>

/* The noise of all codes together counts as this many observations of each code's own. */
enum {
    BORROWED_FREEDOM = 4
};
/* Below this many values estimate_centre trims nothing. */
enum {
    TRIMMED_FROM = 7
};
/* Exact values get an ordinary interval of no width. */
enum {
    EXACT_FREEDOM = 1000
};

static const double NOISE_UNTIL_KNOWN = 0.05;
static const double LEAST_NOISE = 0.001;
static const double OUTLIER_DEVIATIONS = 3;

static void code_clear(gpointer data)
{
    g_array_unref(((Code *)data)->ratios);
}

Evidence *evidence_new(const Study *study, Goal goal)
{
    Evidence *evidence = g_new(Evidence, 1);
    *evidence = (Evidence){
        .study = study,
        .goal = goal,
        .codes = g_array_new(false, false, sizeof(Code)),
        .code_of = g_array_new(false, false, sizeof(int)),
        .by_hash = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .default_costs = g_array_new(false, false, sizeof(double)),
        .steps = g_array_new(false, false, sizeof(double)),
        .noise = NOISE_UNTIL_KNOWN,
    };
    g_array_set_clear_func(evidence->codes, code_clear);
    evidence_update(evidence);
    return evidence;
}

void evidence_free(Evidence *evidence)
{
    if (!evidence)
        return;
    g_array_unref(evidence->codes);
    g_array_unref(evidence->code_of);
    g_hash_table_unref(evidence->by_hash);
    g_array_unref(evidence->default_costs);
    g_array_unref(evidence->steps);
    g_free(evidence);
}

Trust experiment_trust(const Study *study, guint experiment)
{
    Trust trust = TRUST_SAFE;
    guint count;
    const guint *items = changes_items(study_experiment(study, experiment)->changes, &count);
    for (guint i = 0; i < count; i++)
        trust = MAX(trust, study_decision(study, items[i])->trust);
    return trust;
}

static int code_for_experiment(Evidence *evidence, guint index)
{
    const Experiment *experiment = study_experiment(evidence->study, index);
    if (experiment->code_hash == 0)
        return NO_CODE;
    Trust trust = experiment_trust(evidence->study, index);
    gpointer found;
    if (g_hash_table_lookup_extended(evidence->by_hash, &experiment->code_hash, NULL, &found)) {
        Code *code = evidence_code(evidence, GPOINTER_TO_UINT(found));
        const Experiment *simplest = study_experiment(evidence->study, code->experiment);
        if (trust < code->trust || (trust == code->trust && changes_count(experiment->changes) <
                                                                changes_count(simplest->changes))) {
            code->experiment = index;
            code->trust = trust;
        }
        return GPOINTER_TO_INT(found);
    }
    g_hash_table_insert(evidence->by_hash, g_memdup2(&experiment->code_hash, sizeof(guint64)),
                        GUINT_TO_POINTER(evidence->codes->len));
    Code code = {
        .experiment = index, .trust = trust, .ratios = g_array_new(false, false, sizeof(double))};
    g_array_append_val(evidence->codes, code);
    return (int)evidence->codes->len - 1;
}

/* Adding changes to a variant that miscompiled can hide the fault, but is no cure. */
static void bar_extensions(Evidence *evidence, const Changes *miscompiled)
{
    guint count;
    const guint *items = changes_items(miscompiled, &count);
    for (guint i = DEFAULT_CODE + 1; i < evidence->codes->len; i++) {
        Code *code = evidence_code(evidence, i);
        const Changes *changes = study_experiment(evidence->study, code->experiment)->changes;
        guint shared = 0;
        while (shared < count && changes_has(changes, items[shared]))
            shared++;
        code->barred |= shared == count;
        code->failed |= evidence->searching && code->barred;
    }
}

static void take_experiments(Evidence *evidence)
{
    for (guint i = evidence->code_of->len; i < evidence->study->experiments->len; i++) {
        int code = code_for_experiment(evidence, i);
        g_array_append_val(evidence->code_of, code);
    }
    for (guint i = 0; i < evidence->codes->len; i++) {
        Code *code = evidence_code(evidence, i);
        code->barred = code->trust == TRUST_WITHDRAWN;
        code->failed = evidence->searching && code->barred;
    }
    for (guint i = 0; i < evidence->study->experiments->len; i++) {
        int code = evidence_code_of(evidence, i);
        const Experiment *experiment = study_experiment(evidence->study, i);
        if (code > DEFAULT_CODE && experiment->outcome != OUTCOME_OK)
            evidence_code(evidence, code)->failed = true;
        if (experiment->outcome == OUTCOME_MISCOMPILED)
            bar_extensions(evidence, experiment->changes);
    }
}

static void take_ratio(Evidence *evidence, Code *code, double ratio)
{
    if (code->ratios->len > 0) {
        double step = fabs(ratio - g_array_index(code->ratios, double, code->ratios->len - 1));
        g_array_append_val(evidence->steps, step);
    }
    g_array_append_val(code->ratios, ratio);
}

static void take_block(Evidence *evidence, const Slice *slices, guint count)
{
    double default_cost = 0;
    for (guint i = 0; i < count; i++)
        if (slices[i].experiment == DEFAULT_EXPERIMENT)
            default_cost = slices[i].cost;
    if (default_cost <= 0)
        return;
    g_array_append_val(evidence->default_costs, default_cost);
    for (guint i = 0; i < count; i++) {
        int code = evidence_code_of(evidence, slices[i].experiment);
        if (code > DEFAULT_CODE)
            take_ratio(evidence, evidence_code(evidence, code), log(slices[i].cost / default_cost));
    }
}

static void take_slices(Evidence *evidence)
{
    const GArray *all = evidence->study->slices;
    while (evidence->slices_seen < all->len) {
        const Slice *block = &g_array_index(all, Slice, evidence->slices_seen);
        guint count = 1;
        while (evidence->slices_seen + count < all->len && block[count].block == block->block)
            count++;
        take_block(evidence, block, count);
        evidence->slices_seen += count;
    }
}

/* A high quantile rather than the median, so that a second mode counts as noise while rare outliers
 * do not. Sorting is put off until the steps have grown by a part, which keeps the whole linear. */
static void judge_noise(Evidence *evidence)
{
    const double fraction = 0.85;
    guint count = evidence->steps->len;
    if (count < BORROWED_FREEDOM || count <= evidence->noise_steps + evidence->noise_steps / 16)
        return;
    double step = sample_quantile((const double *)evidence->steps->data, count, fraction);
    evidence->noise = fmax(step / (G_SQRT2 * normal_quantile((1 + fraction) / 2)), LEAST_NOISE);
    evidence->noise_steps = count;
}

/* Of three to six ratios, one far from the median is pulled in rather than believed. */
static Estimate code_centre(const Code *code, double noise)
{
    const double *ratios = (const double *)code->ratios->data;
    guint count = code->ratios->len;
    if (count < 3 || count >= TRIMMED_FROM)
        return estimate_centre(ratios, count);
    double pulled[TRIMMED_FROM];
    double median = sample_median(ratios, count), reach = OUTLIER_DEVIATIONS * noise;
    for (guint i = 0; i < count; i++)
        pulled[i] = CLAMP(ratios[i], median - reach, median + reach);
    return estimate_centre(pulled, count);
}

void evidence_update(Evidence *evidence)
{
    take_experiments(evidence);
    if (evidence->slices_seen == evidence->study->slices->len)
        return;
    take_slices(evidence);
    judge_noise(evidence);
    for (guint i = 0; i < evidence->codes->len; i++) {
        Code *code = evidence_code(evidence, i);
        if (code->own.count != code->ratios->len)
            code->own = code_centre(code, evidence->noise);
    }
}

static double code_size(const Evidence *evidence, guint code)
{
    guint experiment = evidence_code(evidence, code)->experiment;
    return MAX(study_experiment(evidence->study, experiment)->code_size, 1);
}

Estimate evidence_estimate(const Evidence *evidence, guint code)
{
    if (code == DEFAULT_CODE || evidence->goal == GOAL_SIZE) {
        double value = log(code_size(evidence, code) / code_size(evidence, DEFAULT_CODE));
        return (Estimate){.value = value, .freedom = EXACT_FREEDOM, .count = 1};
    }
    Estimate estimate = evidence_code(evidence, code)->own;
    if (estimate.count == 0)
        return (Estimate){.error = INFINITY};
    double borrowed = BORROWED_FREEDOM * evidence->noise * evidence->noise / (double)estimate.count;
    double own = estimate.freedom > 0 ? estimate.freedom * estimate.error * estimate.error : 0;
    estimate.error = sqrt((borrowed + own) / (BORROWED_FREEDOM + estimate.freedom));
    if (evidence->noise_steps > 0)
        estimate.freedom += BORROWED_FREEDOM;
    return estimate;
}

Ratio evidence_ratio(Estimate estimate)
{
    if (estimate.count == 0)
        return (Ratio){NAN, NAN, NAN};
    if (estimate.error == 0 && estimate.freedom > 0)
        return (Ratio){exp(estimate.value), exp(estimate.value), exp(estimate.value)};
    return estimate_ratio(estimate, 0.05);
}
