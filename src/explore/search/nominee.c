#include "explore/search/nominee.h"

#include <math.h>

static const double NOMINEE_DEVIATIONS = 1.5;
/* Of the whole program, for all nominees together. */
static const double LEAST_TOTAL_GAIN = 0.75 * RATIO_SAME_WITHIN;

double goal_least_gain(Goal goal)
{
    return goal == GOAL_SIZE ? 1e-9 : RATIO_SAME_WITHIN / 2;
}

/* Marks the codes that have had a confirmation or can have none, and returns what a nominee has to
 * beat. */
static double past_nominees(const Exploration *exploration, guint study, const Evidence *evidence,
                            const Model *model, bool *nominated)
{
    double bar = 0;
    for (guint code = 0; code < evidence->codes->len; code++)
        nominated[code] =
            evidence_code(evidence, code)->barred || evidence_code(evidence, code)->dismissed;
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        int nominee = confirmation_experiment(confirmation, study);
        /* Small gains that were too little together may be enough with others. */
        if (nominee == NO_EXPERIMENT || (confirmation->state == CONFIRMATION_LOST &&
                                         confirmation_study(confirmation) == CONFIRMATION_JOINT))
            continue;
        int code = evidence_code_of(evidence, nominee);
        /* A safe variant deserves its own, even if an unsafe one with its code has had one. */
        nominated[code] |=
            experiment_trust(evidence->study, nominee) == evidence_code(evidence, code)->trust;
        Belief winner = model_code(model, code);
        if (confirmation->state == CONFIRMATION_WON)
            bar = fmin(bar, winner.mean - NOMINEE_DEVIATIONS * winner.deviation);
    }
    return bar;
}

/* An outlier in a block's default flatters all of its codes, so one or two slices count for less.
 */
static double nominee_claim(const Evidence *evidence, const Model *model, guint code)
{
    guint slices = evidence_code(evidence, code)->ratios->len;
    return model_claim(model, code) + (slices ? evidence->noise / evidence->scale / slices : 0);
}

static bool beats(Belief belief, double bar, Goal goal)
{
    return belief.mean <= bar - goal_least_gain(goal) &&
           belief.mean + NOMINEE_DEVIATIONS * belief.deviation < bar;
}

double nominee_weight(const Evidence *evidence, int experiment)
{
    if (experiment == NO_EXPERIMENT)
        return 0;
    Estimate own = evidence_estimate(evidence, evidence_code_of(evidence, experiment));
    if (!evidence_is_coarse(evidence))
        return fmax(-own.value / LEAST_TOTAL_GAIN, 1);
    return -(own.value + own.error) / LEAST_TOTAL_GAIN; /* the best of many flatters */
}

int nominee_choose(const Exploration *exploration, guint study, const Evidence *evidence,
                   const Model *model)
{
    g_autofree bool *nominated = g_new0(bool, evidence->codes->len);
    double bar = past_nominees(exploration, study, evidence, model, nominated), best = INFINITY;
    guint nominee = DEFAULT_CODE;
    for (guint code = DEFAULT_CODE + 1; code < evidence->codes->len; code++) {
        double claim = nominee_claim(evidence, model, code);
        if (!nominated[code] && claim < best && evidence_stands_out(evidence, code) &&
            beats(model_code(model, code), bar, evidence->goal)) {
            best = claim;
            nominee = code;
        }
    }
    if (nominee == DEFAULT_CODE)
        return NO_EXPERIMENT;
    guint simplest = model_simplest_like(model, nominee);
    if (!nominated[simplest] && evidence_stands_out(evidence, simplest) &&
        beats(model_code(model, simplest), bar, evidence->goal))
        nominee = simplest;
    else if (nominated[simplest] && bar < 0)
        return NO_EXPERIMENT; /* no better than a winner that it has already */
    return (int)evidence_code(evidence, nominee)->experiment;
}
