#include "explore/search/race.h"

#include "explore/search/propose.h"
#include "host/error.h"
#include "stats/distribution.h"
#include "stats/sample.h"

#include <math.h>

/* A contender might, at this many deviations, be better than the leader by this much. */
static const double CONTENDER_DEVIATIONS = 2;
static const double CONTENDER_GAIN = 0.01;
/* The leader is timed until it is known this closely, or to this part of its gain. */
static const double LEADER_PRECISION = 0.004;
static const double LEADER_PRECISION_OF_GAIN = 0.1;

enum {
    LEADER_SLICES = 6,
    REPORTED_SLICES = 3,
    WITHOUT_CSES_SLICES = 24,
    MOST_SLOTS = BLOCK_CODES + 2,
    CODES_FOR_TWO_DEFAULTS = 4,
    MOST_VOIDS = 3,         /* in a row, after which a code is given up */
    MOST_SPOILED_BLOCKS = 5 /* in a row, after which the default is */
};

struct Race {
    Trials *trials;
    guint index;
    Study *study;
    const Evidence *evidence;
    const Model *model;
    Changes *without_cses;
    GArray *voids; /* guint: for each code, its void slices since the last good one */
    guint spoiled_blocks;
};

Race *race_new(Trials *trials, guint study, const Evidence *evidence, const Model *model)
{
    Race *race = g_new(Race, 1);
    *race = (Race){
        .trials = trials,
        .index = study,
        .study = exploration_study(trials->exploration, study),
        .evidence = evidence,
        .model = model,
        .without_cses = study_without_cses(evidence->study),
        .voids = g_array_new(false, true, sizeof(guint)),
    };
    return race;
}

void race_free(Race *race)
{
    if (!race)
        return;
    g_bytes_unref(race->without_cses);
    g_array_unref(race->voids);
    g_free(race);
}

static bool block_may_take(const Race *race, const Block *block, guint code)
{
    for (guint i = 0; i < block->count; i++)
        if (block->codes[i] == code)
            return false;
    return code != DEFAULT_CODE && !evidence_code(race->evidence, code)->failed;
}

static guint slice_count(const Race *race, guint code)
{
    return evidence_code(race->evidence, code)->ratios->len;
}

static void block_add_below(const Race *race, Block *block, guint limit, guint code, guint slices)
{
    if (block->count < limit && slice_count(race, code) < slices &&
        block_may_take(race, block, code))
        block->codes[block->count++] = code;
}

void race_add_new(const Race *race, Block *block, guint limit)
{
    for (guint code = 0; code < race->evidence->codes->len; code++)
        block_add_below(race, block, limit, code, 1);
}

void race_add_thin(const Race *race, Block *block, guint limit, bool all)
{
    for (guint i = 0; i < race->study->experiments->len && block->count < limit; i++) {
        const Changes *changes = study_experiment(race->study, i)->changes;
        int code = evidence_code_of(race->evidence, i);
        if (code == NO_CODE)
            continue;
        if (g_bytes_equal(changes, race->without_cses))
            block_add_below(race, block, limit, code, WITHOUT_CSES_SLICES);
        else if (all || changes_count(changes) == 1)
            block_add_below(race, block, limit, code, REPORTED_SLICES);
    }
}

/* From coarse evidence the model's belief is mostly its prior, and would rule out a large gain that
 * no slice has ruled out. */
static Belief race_belief(const Race *race, guint code)
{
    const Evidence *evidence = race->evidence;
    Estimate own = evidence_estimate(evidence, code);
    return evidence_is_coarse(evidence)
               ? (Belief){own.value / evidence->scale, own.error / evidence->scale}
               : model_code(race->model, code);
}

/* By which a contender has to beat the leader, relative to the method. */
static double least_margin(const Race *race)
{
    return fmax(CONTENDER_GAIN, LEAST_WHOLE_GAIN / race->evidence->scale);
}

static bool leader_is_in_doubt(const Race *race, guint leader)
{
    Belief belief = race_belief(race, leader);
    double precision = LEADER_PRECISION * least_margin(race) / CONTENDER_GAIN;
    return slice_count(race, leader) < LEADER_SLICES ||
           belief.deviation > fmax(precision, -belief.mean * LEADER_PRECISION_OF_GAIN);
}

/* The expected gain over the bar, times the part of the doubt that one more slice would remove. */
static double contender_worth(const Race *race, guint code, double bar)
{
    Belief belief = race_belief(race, code);
    if (belief.deviation <= LEADER_PRECISION ||
        belief.mean - CONTENDER_DEVIATIONS * belief.deviation > bar - least_margin(race))
        return 0;
    double z = (bar - belief.mean) / belief.deviation;
    double gain = belief.deviation * (z * normal_cdf(z) + exp(-z * z / 2) / sqrt(2 * G_PI));
    const Evidence *evidence = race->evidence;
    double noise = evidence->noises[evidence_code(evidence, code)->gauge].value / evidence->scale;
    return gain * belief.deviation / hypot(belief.deviation, noise);
}

void race_add_contenders(const Race *race, Block *block, guint limit)
{
    guint leader = model_leader(race->model), codes = race->evidence->codes->len;
    double bar = model_code(race->model, leader).mean;
    g_autofree double *worth = g_new0(double, codes);
    bool contested = false;
    for (guint code = 0; code < codes; code++) {
        if (code != leader && slice_count(race, code) > 0 && block_may_take(race, block, code))
            worth[code] = contender_worth(race, code, bar);
        contested |= worth[code] > 0;
    }
    if (leader_is_in_doubt(race, leader))
        worth[leader] = INFINITY;
    else if (contested)
        worth[leader] = contender_worth(race, leader, bar);
    guint simplest = model_simplest_like(race->model, leader);
    if (slice_count(race, simplest) < slice_count(race, leader))
        worth[simplest] = INFINITY;
    while (block->count < limit) {
        guint best = 0;
        for (guint code = 1; code < codes; code++)
            if (worth[code] > worth[best])
                best = code;
        if (worth[best] <= 0)
            return;
        worth[best] = 0;
        block_add_below(race, block, limit, best, G_MAXUINT);
    }
}

/* A crash is a finding at once. A void slice may be bad luck. */
static void race_note_outcome(Race *race, guint code, const Measurement *result)
{
    g_array_set_size(race->voids, race->evidence->codes->len);
    guint *voids = &g_array_index(race->voids, guint, code);
    *voids = result->outcome == OUTCOME_VOID ? *voids + 1 : 0;
    if (result->outcome == OUTCOME_OK || (result->outcome == OUTCOME_VOID && *voids < MOST_VOIDS))
        return;
    experiment_fail(study_experiment(race->study, evidence_code(race->evidence, code)->experiment),
                    result->outcome, result->detail);
}

bool race_is_given_up(const Race *race)
{
    return race->spoiled_blocks >= MOST_SPOILED_BLOCKS;
}

static bool race_note_default(Race *race, const Measurement *result, GError **error)
{
    race->spoiled_blocks = result->outcome == OUTCOME_OK ? 0 : race->spoiled_blocks + 1;
    if (outcome_is_failure(result->outcome))
        doubts_add(race->trials->exploration->doubts, "default-failed",
                   "The program also %s with the default code, so a variant that did may not be "
                   "at fault.",
                   outcome_name(result->outcome));
    if (!race_is_given_up(race))
        return true;
    if (result->outcome == OUTCOME_VOID && race->trials->exploration->studies->len > 1) {
        doubts_add(race->study->method->doubts, "not-timed", "The search of %s was given up: %s.",
                   race->study->method->name, result->detail);
        return true;
    }
    return error_set(
        error, JITSCOPE_ERROR_FAILED,
        "the default code of %s could not be timed %d times in a row (%s: %s). Run with "
        "--show-output to see what the program says.",
        race->study->method->name, MOST_SPOILED_BLOCKS, outcome_name(result->outcome),
        result->detail);
}

/* One race's part in a block. */
typedef struct {
    guint codes[MOST_SLOTS];
    Slice slices[MOST_SLOTS];
    guint timed;
    Measurement plain; /* a good slice of the default if there is one, and else its last */
    bool has_plain;
} Heat;

/* Every ratio of a block has the default's noise in it. With timings a longer block drifts more;
 * with samples it does not, and a second slice of the default pays. */
static guint slots_needed(const Race *race, const Block *block)
{
    bool twice = race->evidence->gauge == GAUGE_SAMPLES && block->count >= CODES_FOR_TWO_DEFAULTS;
    return block->count + 1 + twice;
}

/* Slots to spare go round the default and the codes again. */
static void heat_draw(Heat *heat, const Race *race, const Block *block, guint slots)
{
    guint order[MOST_SLOTS];
    random_order(race->trials->random, order, slots);
    for (guint i = 0; i < slots; i++) {
        guint place = order[i] <= block->count ? order[i] : (order[i] - 1) % (block->count + 1);
        heat->codes[i] = place < block->count ? block->codes[place] : DEFAULT_CODE;
    }
}

static void heat_note(Heat *heat, Race *race, guint slot, guint experiment, Measurement *result)
{
    const GArray *all = race->study->slices;
    guint number = all->len ? g_array_index(all, Slice, all->len - 1).block + 1 : 0;
    if (heat->codes[slot] != DEFAULT_CODE)
        race_note_outcome(race, heat->codes[slot], result);
    else if (!heat->has_plain)
        heat->plain = *result;
    if (result->outcome != OUTCOME_OK)
        return;
    heat->has_plain |= heat->codes[slot] == DEFAULT_CODE;
    heat->slices[heat->timed++] = (Slice){number, experiment, result->cost, result->samples};
}

bool race_run(Race *const *races, const Block *blocks, guint count, GError **error)
{
    Heat heats[MOST_TOGETHER] = {0};
    guint slots = 0, studies[MOST_TOGETHER], experiments[MOST_TOGETHER];
    for (guint i = 0; i < count; i++)
        slots = MAX(slots, slots_needed(races[i], &blocks[i]));
    for (guint i = 0; i < count; i++) {
        studies[i] = races[i]->index;
        heat_draw(&heats[i], races[i], &blocks[i], slots);
    }
    for (guint slot = 0; slot < slots; slot++) {
        Measurement results[MOST_TOGETHER];
        for (guint i = 0; i < count; i++)
            experiments[i] = evidence_code(races[i]->evidence, heats[i].codes[slot])->experiment;
        if (!trials_slice(races[0]->trials, studies, experiments, count, results, error))
            return false;
        for (guint i = 0; i < count; i++)
            heat_note(&heats[i], races[i], slot, experiments[i], &results[i]);
    }
    for (guint i = 0; i < count; i++) {
        if (!race_note_default(races[i], &heats[i].plain, error))
            return false;
        if (heats[i].has_plain)
            g_array_append_vals(races[i]->study->slices, heats[i].slices, heats[i].timed);
    }
    return true;
}
