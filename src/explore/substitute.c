#include "explore/substitute.h"

#include "explore/confirm.h"
#include "explore/evidence.h"
#include "explore/search/prune.h"

#include <math.h>

/* Of the winner's gain. */
static const double LEAST_PART = 0.3;

bool experiment_is_patchable(const Study *study, guint experiment)
{
    guint count;
    const guint *items = changes_items(study_experiment(study, experiment)->changes, &count);
    for (guint i = 0; i < count; i++) {
        const Remedy *remedy = study_decision(study, items[i])->remedy;
        if (!remedy || remedy->obstacle)
            return false;
    }
    return count > 0;
}

/* It has one change, so that it can hold no passenger. */
static int substitute_choose(const Exploration *exploration, const Study *study, double winner_gain)
{
    g_autoptr(Evidence) evidence = evidence_new(study, exploration->goal);
    double best = fmax(PRUNE_VISIBLE_GAIN, LEAST_PART * winner_gain);
    int chosen = NO_EXPERIMENT;
    for (guint i = DEFAULT_EXPERIMENT + 1; i < study->experiments->len; i++) {
        const Experiment *experiment = study_experiment(study, i);
        if (experiment->outcome != OUTCOME_OK || changes_count(experiment->changes) != 1 ||
            !experiment_is_patchable(study, i) || experiment_trust(study, i) != TRUST_SAFE)
            continue;
        Estimate estimate = evidence_estimate(evidence, (guint)evidence_code_of(evidence, i));
        if (estimate.count > 0 && -estimate.value - estimate.error > best) {
            best = -estimate.value - estimate.error;
            chosen = (int)i;
        }
    }
    return chosen;
}

static bool has_had_substitute(const Exploration *exploration, guint study)
{
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *each = g_ptr_array_index(exploration->confirmations, i);
        if (confirmation_study(each) == (int)study &&
            experiment_is_patchable(exploration_study(exploration, study),
                                    (guint)confirmation_experiment(each, study)))
            return true;
    }
    return false;
}

bool substitutes_confirm(Trials *trials, double needed_seconds, double deadline, GError **error)
{
    Exploration *exploration = trials->exploration;
    for (guint i = 0; i < exploration->studies->len; i++) {
        const Confirmation *winner = exploration_winner(exploration, i);
        if (!winner || confirmation_study(winner) != (int)i || has_had_substitute(exploration, i) ||
            deadline - trials_now(trials) < needed_seconds)
            continue;
        int substitute = substitute_choose(exploration, exploration_study(exploration, i),
                                           -confirmation_estimate(winner).value);
        if (substitute == NO_EXPERIMENT)
            continue;
        Confirmation *confirmation = exploration_add_confirmation(exploration);
        g_array_index(confirmation->experiments, int, i) = substitute;
        if (!confirmation_run(trials, confirmation, deadline, error))
            return false;
    }
    return true;
}
