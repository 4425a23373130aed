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
/* That it takes to show FAR_STEADIER. */
enum {
    STEPS_TO_COMPARE = 12
};
/* Exact values get an ordinary interval of no width. */
enum {
    EXACT_FREEDOM = 1000
};

static const double NOISE_UNTIL_KNOWN = 0.05;
static const double LEAST_NOISE = 0.001;
static const double OUTLIER_DEVIATIONS = 3;
static const double STANDING_OUT_ALPHA = 0.005;
static const guint STANDING_OUT_SLICES = 3;
static const double LEAST_SCALE = 0.01;
/* Among other varied methods, timings take in those methods' rare large effects too. They displace
 * samples there only if their noise is this part of the samples'. */
static const double FAR_STEADIER = 0.33;
/* Allocation has changed if its samples have by this part, and by this many deviations. */
static const double ALLOCATION_CHANGE = 0.25;
static const double ALLOCATION_DEVIATIONS = 3.5;

static GArray *doubles_new(void)
{
    return g_array_new(false, false, sizeof(double));
}

static void code_clear(gpointer data)
{
    Code *code = data;
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        g_array_unref(code->series[gauge]);
    g_array_unref(code->method_ratios);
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
        .default_costs = doubles_new(),
        .noises = {{doubles_new(), NOISE_UNTIL_KNOWN}, {doubles_new(), NOISE_UNTIL_KNOWN}},
        .noise = NOISE_UNTIL_KNOWN,
        .scale = 1,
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
    for (Gauge gauge = 0; gauge < GAUGE_COUNT; gauge++)
        g_array_unref(evidence->noises[gauge].steps);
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
    Code code = {.experiment = index,
                 .trust = trust,
                 .series = {doubles_new(), doubles_new()},
                 .method_ratios = doubles_new()};
    code.ratios = code.series[code.gauge];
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

static void take_ratio(Evidence *evidence, Code *code, Gauge gauge, double ratio)
{
    GArray *series = code->series[gauge];
    if (series->len > 0) {
        double step = fabs(ratio - g_array_index(series, double, series->len - 1));
        g_array_append_val(evidence->noises[gauge].steps, step);
    }
    g_array_append_val(series, ratio);
}

/* All the slices of one code in a block, as one. */
static Slice block_pool(const Evidence *evidence, const Slice *slices, guint count, int code)
{
    Slice pooled = {0};
    guint timed = 0;
    for (guint i = 0; i < count; i++) {
        if (evidence_code_of(evidence, slices[i].experiment) != code)
            continue;
        pooled.cost += slices[i].cost;
        timed += slices[i].cost > 0;
        sample_reading_add(&pooled.samples, slices[i].samples);
    }
    pooled.cost /= MAX(timed, 1);
    return pooled;
}

static void take_comparison(Evidence *evidence, Code *code, Slice varied, Slice plain)
{
    if (varied.cost > 0 && plain.cost > 0)
        take_ratio(evidence, code, GAUGE_TIMINGS, log(varied.cost / plain.cost));
    SampleRatios sampled = sample_reading_compare(varied.samples, plain.samples);
    if (isnan(sampled.whole))
        return;
    take_ratio(evidence, code, GAUGE_SAMPLES, log(sampled.whole));
    g_array_append_vals(code->method_ratios, &(double){log(sampled.method)}, 1);
    sample_reading_add(&code->sampled, varied.samples);
    sample_reading_add(&code->beside, plain.samples);
    evidence->scale = CLAMP(evidence->study->method->share, LEAST_SCALE, 1);
    evidence->in_company |= plain.samples.own + plain.samples.rest < plain.samples.total;
    /* Until codes have been repeated, counting statistics stand in. */
    Noise *noise = &evidence->noises[GAUGE_SAMPLES];
    double share = (plain.samples.own + 1.0) / (plain.samples.total + 2);
    if (noise->judged == 0)
        noise->value = sqrt(2 * share / (1 - share) / varied.samples.total);
}

static void take_block(Evidence *evidence, const Slice *slices, guint count)
{
    Slice plain = block_pool(evidence, slices, count, DEFAULT_CODE);
    evidence->blocks += plain.cost > 0 || plain.samples.total > 0;
    if (plain.cost > 0)
        g_array_append_val(evidence->default_costs, plain.cost);
    for (guint i = 0; i < count; i++) {
        int code = evidence_code_of(evidence, slices[i].experiment);
        guint first = 0;
        while (evidence_code_of(evidence, slices[first].experiment) != code)
            first++;
        if (code > DEFAULT_CODE && first == i)
            take_comparison(evidence, evidence_code(evidence, code),
                            block_pool(evidence, slices, count, code), plain);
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
static void judge_noise(Noise *noise, double least)
{
    const double fraction = 0.85;
    guint count = noise->steps->len;
    if (count < BORROWED_FREEDOM || count <= noise->judged + noise->judged / 16)
        return;
    double step = sample_quantile((const double *)noise->steps->data, count, fraction);
    noise->value = fmax(step / (G_SQRT2 * normal_quantile((1 + fraction) / 2)), least);
    noise->judged = count;
}

static Gauge study_gauge(const Evidence *evidence)
{
    const Noise *timings = &evidence->noises[GAUGE_TIMINGS];
    const Noise *samples = &evidence->noises[GAUGE_SAMPLES];
    guint sampled = 0;
    for (guint i = 0; i < evidence->codes->len; i++)
        sampled += evidence_code(evidence, i)->series[GAUGE_SAMPLES]->len;
    if (sampled == 0)
        return GAUGE_TIMINGS;
    if (2 * evidence->default_costs->len < evidence->blocks)
        return GAUGE_SAMPLES;
    bool timings_win =
        evidence->in_company
            ? timings->judged >= STEPS_TO_COMPARE && timings->value < FAR_STEADIER * samples->value
            : timings->judged == 0 || timings->value < samples->value;
    return timings_win ? GAUGE_TIMINGS : GAUGE_SAMPLES;
}

/* Compares counts that would be in proportion to the work done, if allocation were as before. */
static bool code_changes_allocation(const Code *code)
{
    double work = code->sampled.total - code->sampled.own;
    double part = work / fmax(work + code->beside.total - code->beside.own, 1);
    double both = code->sampled.allocating + code->beside.allocating;
    double excess = fabs(code->sampled.allocating - part * both);
    return excess > ALLOCATION_DEVIATIONS * sqrt(both * part * (1 - part)) &&
           excess > ALLOCATION_CHANGE * both * part * (1 - part);
}

/* Whichever is wanted, a gauge that missed most of a code's slices gives way. */
static Gauge code_gauge(const Evidence *evidence, const Code *code)
{
    Gauge wanted = code_changes_allocation(code) ? GAUGE_TIMINGS : evidence->gauge;
    Gauge other = wanted == GAUGE_TIMINGS ? GAUGE_SAMPLES : GAUGE_TIMINGS;
    return 2 * code->series[wanted]->len < code->series[other]->len ? other : wanted;
}

/* Of three to six ratios, one far from the median is pulled in rather than believed. */
static Estimate ratios_centre(const GArray *series, double noise)
{
    const double *ratios = (const double *)series->data;
    guint count = series->len;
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
    judge_noise(&evidence->noises[GAUGE_TIMINGS], LEAST_NOISE);
    judge_noise(&evidence->noises[GAUGE_SAMPLES], LEAST_NOISE * evidence->scale);
    evidence->gauge = study_gauge(evidence);
    evidence->noise = evidence->noises[evidence->gauge].value;
    for (guint i = 0; i < evidence->codes->len; i++) {
        Code *code = evidence_code(evidence, i);
        Gauge before = code->gauge;
        code->gauge = code_gauge(evidence, code);
        code->ratios = code->series[code->gauge];
        if (code->own.count != code->ratios->len || code->gauge != before)
            code->own = ratios_centre(code->ratios, evidence->noises[code->gauge].value);
    }
}

static double code_size(const Evidence *evidence, guint code)
{
    guint experiment = evidence_code(evidence, code)->experiment;
    return MAX(study_experiment(evidence->study, experiment)->code_size, 1);
}

static Estimate with_borrowed_noise(Estimate estimate, Noise noise)
{
    if (estimate.count == 0)
        return (Estimate){.error = INFINITY};
    double borrowed = BORROWED_FREEDOM * noise.value * noise.value / (double)estimate.count;
    double own = estimate.freedom > 0 ? estimate.freedom * estimate.error * estimate.error : 0;
    estimate.error = sqrt((borrowed + own) / (BORROWED_FREEDOM + estimate.freedom));
    if (noise.judged > 0)
        estimate.freedom += BORROWED_FREEDOM;
    return estimate;
}

Estimate evidence_estimate(const Evidence *evidence, guint code)
{
    if (code == DEFAULT_CODE || evidence->goal == GOAL_SIZE) {
        double value = log(code_size(evidence, code) / code_size(evidence, DEFAULT_CODE));
        return (Estimate){.value = value, .freedom = EXACT_FREEDOM, .count = 1};
    }
    const Code *measured = evidence_code(evidence, code);
    return with_borrowed_noise(measured->own, evidence->noises[measured->gauge]);
}

Estimate evidence_method_estimate(const Evidence *evidence, guint code)
{
    const Code *measured = evidence_code(evidence, code);
    if (code == DEFAULT_CODE && evidence->scale < 1)
        return evidence_estimate(evidence, code);
    if (measured->method_ratios->len == 0 || code_changes_allocation(measured))
        return (Estimate){.error = INFINITY};
    Noise noise = evidence->noises[GAUGE_SAMPLES];
    noise.value *= (measured->beside.total + 2.0) / (measured->beside.own + 1);
    return with_borrowed_noise(ratios_centre(measured->method_ratios, noise.value), noise);
}

bool evidence_stands_out(const Evidence *evidence, guint code)
{
    Estimate own = evidence_estimate(evidence, code);
    return !evidence_is_coarse(evidence) ||
           (own.count >= STANDING_OUT_SLICES && own.value <= -LEAST_WHOLE_GAIN &&
            own.value + estimate_margin(own, STANDING_OUT_ALPHA) < 0);
}

Ratio evidence_ratio(Estimate estimate)
{
    if (estimate.count == 0)
        return (Ratio){NAN, NAN, NAN};
    if (estimate.error == 0 && estimate.freedom > 0)
        return (Ratio){exp(estimate.value), exp(estimate.value), exp(estimate.value)};
    return estimate_ratio(estimate, 0.05);
}
