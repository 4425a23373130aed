/* A Bayesian linear regression with one row for each measured code, fitted by coordinate descent
 * from where the last fit ended. Only the diagonal of the effects' covariance is kept, so an update
 * is linear in the rows' changes. */
#include "explore/search/model.h"

#include <math.h>

/* Most decisions do almost nothing, and a few do a great deal: an effect's prior is this wide, and
 * widens with the effect itself. */
static const double EFFECT_PRIOR = 0.03;
/* Interactions are assumed this large until some are seen, and never smaller than the least. */
static const double INTERACTION_PRIOR = 0.02;
static const double LEAST_INTERACTION = 0.004;
/* Large effects do not add up exactly: this fraction of one is uncertain. */
static const double SCALED_INTERACTION = 0.1;
/* A code with this few slices that is this far from its prediction may have met an outlier. */
static const guint UNVERIFIED_SLICES = 2;
static const double SURPRISE = 2;
/* Of two equal codes the simpler wins: it is easier to explain and likelier to hold in a plan. */
static const double PRICE_OF_A_CHANGE = 0.001;
static const double PRICE_OF_A_CHANGE_IN_SIZE = 1e-7;
/* Codes are alike within this many deviations, so long as little of the gain lies between them. */
static const double ALIKE_DEVIATIONS = 2.5;
static const double ALIKE_PART_OF_GAIN = 0.2;

enum {
    SWEEPS = 3,
    FIRST_SWEEPS = 30
};

typedef struct {
    const guint *changes;
    guint count;
    bool measured;
    double value, variance; /* measured */
    double interaction;     /* the variance of its own part */
    double weight;
    double residual; /* the value less the sum of its effects */
    Belief belief;
} Row;

typedef struct {
    double mean, variance;
    guint first, end; /* its run in `members` */
} Effect;

struct Model {
    const Evidence *evidence;
    GArray *rows;    /* one for each code */
    GArray *effects; /* one for each decision */
    GArray *members; /* guint: the measured rows that hold each decision */
    double interaction_variance;
};

#define ROW(model, i) (&g_array_index((model)->rows, Row, i))
#define EFFECT(model, i) (&g_array_index((model)->effects, Effect, i))

static double square(double x)
{
    return x * x;
}

static void row_load(Model *model, guint index)
{
    const Evidence *evidence = model->evidence;
    const Code *code = evidence_code(evidence, index);
    Estimate estimate = evidence_estimate(evidence, index);
    Row *row = ROW(model, index);
    *row = (Row){.measured = estimate.count > 0 && !code->failed};
    if (!row->measured)
        return;
    row->changes =
        changes_items(study_experiment(evidence->study, code->experiment)->changes, &row->count);
    row->value = row->residual = estimate.value / evidence->scale;
    for (guint i = 0; i < row->count; i++)
        row->residual -= EFFECT(model, row->changes[i])->mean;
    row->interaction = model->interaction_variance + square(SCALED_INTERACTION * row->value);
    row->variance = square(estimate.error / evidence->scale);
    if (evidence->goal == GOAL_SPEED && estimate.count <= UNVERIFIED_SLICES && row->count > 1)
        row->variance = fmax(row->variance, square(row->residual / SURPRISE) - row->interaction);
    row->weight = 1 / (row->variance + row->interaction);
}

static void members_index(Model *model)
{
    for (guint i = 0; i < model->effects->len; i++)
        EFFECT(model, i)->end = 0;
    for (guint i = 0; i < model->rows->len; i++)
        for (guint j = 0; j < ROW(model, i)->count; j++)
            EFFECT(model, ROW(model, i)->changes[j])->end++;
    guint total = 0;
    for (guint i = 0; i < model->effects->len; i++) {
        Effect *effect = EFFECT(model, i);
        effect->first = total;
        total += effect->end;
        effect->end = effect->first;
    }
    g_array_set_size(model->members, total);
    for (guint i = 0; i < model->rows->len; i++)
        for (guint j = 0; j < ROW(model, i)->count; j++)
            g_array_index(model->members, guint, EFFECT(model, ROW(model, i)->changes[j])->end++) =
                i;
}

static void effect_fit(Model *model, Effect *effect)
{
    const guint *members = (const guint *)model->members->data;
    Row *rows = ROW(model, 0);
    double weight = 0, pull = 0;
    for (guint i = effect->first; i < effect->end; i++) {
        weight += rows[members[i]].weight;
        pull += rows[members[i]].weight * (rows[members[i]].residual + effect->mean);
    }
    double unshrunk = weight > 0 ? pull / weight : 0;
    double excess = weight > 0 ? fmax(square(unshrunk) - 1 / weight, 0) : 0;
    effect->variance = 1 / (weight + 1 / (square(EFFECT_PRIOR) + excess));
    double step = pull * effect->variance - effect->mean;
    effect->mean += step;
    for (guint i = effect->first; i < effect->end; i++)
        rows[members[i]].residual -= step;
}

static double row_prediction_variance(const Model *model, const Row *row)
{
    double variance = 0;
    for (guint i = 0; i < row->count; i++)
        variance += EFFECT(model, row->changes[i])->variance;
    return fmin(variance, 1 / row->weight);
}

/* By moments: what is left in the residuals once noise is taken out. A row that the effects could
 * fit on its own has no residual to speak of, and so counts for little. */
static void interaction_fit(Model *model, const double *prediction_variances)
{
    double weights = 1 / square(2 * square(INTERACTION_PRIOR));
    double sum = weights * square(INTERACTION_PRIOR);
    for (guint i = 0; i < model->rows->len; i++) {
        const Row *row = ROW(model, i);
        double freedom = row->count > 1 ? 1 - prediction_variances[i] * row->weight : 0;
        double weight = square(row->weight * freedom);
        if (weight <= 0)
            continue;
        double explained = row->variance + square(SCALED_INTERACTION * row->value);
        sum += weight * (square(row->residual) / freedom - explained);
        weights += weight;
    }
    model->interaction_variance = fmax(sum / weights, square(LEAST_INTERACTION));
}

static void beliefs_form(Model *model)
{
    g_autofree double *variances = g_new0(double, model->rows->len);
    for (guint i = DEFAULT_CODE + 1; i < model->rows->len; i++) {
        Row *row = ROW(model, i);
        if (!row->measured)
            continue;
        variances[i] = row_prediction_variance(model, row);
        double doubt = row->variance * row->weight; /* how far to prefer the prediction */
        row->belief.mean = row->value - doubt * row->residual;
        row->belief.deviation = sqrt((1 - doubt) * row->variance + square(doubt) * variances[i]);
    }
    interaction_fit(model, variances);
}

void model_update(Model *model)
{
    g_array_set_size(model->rows, model->evidence->codes->len);
    g_array_set_size(model->effects, model->evidence->study->decisions->len);
    for (guint i = 0; i < model->rows->len; i++)
        row_load(model, i);
    members_index(model);
    for (guint sweep = 0; sweep < SWEEPS; sweep++)
        for (guint i = 0; i < model->effects->len; i++)
            effect_fit(model, EFFECT(model, i));
    beliefs_form(model);
}

Model *model_new(const Evidence *evidence)
{
    Model *model = g_new(Model, 1);
    *model = (Model){
        .evidence = evidence,
        .rows = g_array_new(false, true, sizeof(Row)),
        .effects = g_array_new(false, true, sizeof(Effect)),
        .members = g_array_new(false, false, sizeof(guint)),
        .interaction_variance = square(INTERACTION_PRIOR),
    };
    for (guint i = 0; i < FIRST_SWEEPS / SWEEPS; i++)
        model_update(model);
    return model;
}

void model_free(Model *model)
{
    if (!model)
        return;
    g_array_unref(model->rows);
    g_array_unref(model->effects);
    g_array_unref(model->members);
    g_free(model);
}

Belief model_code(const Model *model, guint code)
{
    return code < model->rows->len ? ROW(model, code)->belief : (Belief){0, 0};
}

Belief model_effect(const Model *model, guint decision)
{
    if (decision >= model->effects->len)
        return (Belief){0, sqrt(square(EFFECT_PRIOR) + model->interaction_variance)};
    const Effect *effect = EFFECT(model, decision);
    return (Belief){effect->mean, sqrt(effect->variance + model->interaction_variance)};
}

double model_claim(const Model *model, guint code)
{
    if (code >= model->rows->len || !ROW(model, code)->measured)
        return INFINITY;
    const Row *row = ROW(model, code);
    double price =
        model->evidence->goal == GOAL_SIZE ? PRICE_OF_A_CHANGE_IN_SIZE : PRICE_OF_A_CHANGE;
    return row->belief.mean + row->belief.deviation + price * row->count;
}

guint model_leader(const Model *model)
{
    guint leader = DEFAULT_CODE;
    double best = 0;
    for (guint i = DEFAULT_CODE + 1; i < model->rows->len; i++) {
        double claim = model_claim(model, i);
        if (claim < best) {
            best = claim;
            leader = i;
        }
    }
    return leader;
}

guint model_simplest_like(const Model *model, guint code)
{
    Belief belief = model_code(model, code);
    guint simplest = code;
    for (guint i = DEFAULT_CODE + 1; i < model->rows->len; i++) {
        const Row *row = ROW(model, i), *best = ROW(model, simplest);
        double slack = fmin(ALIKE_DEVIATIONS * hypot(row->belief.deviation, belief.deviation),
                            -ALIKE_PART_OF_GAIN * belief.mean);
        if (row->measured && row->belief.mean <= belief.mean + slack &&
            (row->count < best->count || (row->count == best->count && simplest != code &&
                                          row->belief.mean < best->belief.mean)))
            simplest = i;
    }
    return simplest;
}
