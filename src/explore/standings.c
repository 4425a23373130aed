#include "explore/standings.h"

#include <math.h>
#include <string.h>

Estimate confirmation_estimate(const Confirmation *confirmation)
{
    guint count = confirmation->pairs->len;
    g_autofree double *logarithms = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const Pair *pair = &g_array_index(confirmation->pairs, Pair, i);
        logarithms[i] = log(pair->variant_cost / pair->default_cost);
    }
    return estimate_centre(logarithms, count);
}

Experiment *confirmation_member(const Exploration *exploration, const Confirmation *confirmation,
                                guint study)
{
    int experiment = confirmation_experiment(confirmation, study);
    return experiment == NO_EXPERIMENT
               ? NULL
               : study_experiment(exploration_study(exploration, study), (guint)experiment);
}

bool confirmation_includes(const Confirmation *whole, const Confirmation *part)
{
    for (guint i = 0; i < part->experiments->len; i++)
        if (confirmation_experiment(part, i) != NO_EXPERIMENT &&
            confirmation_experiment(part, i) != confirmation_experiment(whole, i))
            return false;
    return true;
}

static bool win_stands(const Exploration *exploration, const Confirmation *confirmation)
{
    for (guint i = 0; i < confirmation->experiments->len; i++) {
        const Experiment *member = confirmation_member(exploration, confirmation, i);
        if (member && outcome_is_failure(member->outcome))
            return false;
    }
    return confirmation->state == CONFIRMATION_WON;
}

/* What a larger set adds has paid in slices, so it need only be no worse in fresh processes. */
static bool win_is_better(const Confirmation *win, const Confirmation *other)
{
    Estimate own = confirmation_estimate(win), others = confirmation_estimate(other);
    int lean = confirmation_includes(win, other) - confirmation_includes(other, win);
    return own.value < others.value + (lean ? 2 * lean * hypot(own.error, others.error) : 0);
}

Confirmation *exploration_best(const Exploration *exploration)
{
    Confirmation *best = NULL;
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        if (win_stands(exploration, confirmation) && (!best || win_is_better(confirmation, best)))
            best = confirmation;
    }
    return best;
}

const Confirmation *exploration_winner(const Exploration *exploration, guint study)
{
    const Confirmation *best = exploration_best(exploration), *winner = NULL;
    bool member = best && confirmation_experiment(best, study) != NO_EXPERIMENT;
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *own = g_ptr_array_index(exploration->confirmations, i);
        if (confirmation_study(own) == (int)study && win_stands(exploration, own) &&
            (!member || confirmation_includes(best, own)) &&
            (!winner || win_is_better(own, winner)))
            winner = own;
    }
    return winner || !member ? winner : best;
}

GArray *exploration_winners(const Exploration *exploration)
{
    GArray *winners = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < exploration->studies->len; i++) {
        const Confirmation *winner = exploration_winner(exploration, i);
        int experiment = winner ? confirmation_experiment(winner, i) : NO_EXPERIMENT;
        g_array_append_val(winners, experiment);
    }
    return winners;
}

Confirmation *exploration_confirmation_of(const Exploration *exploration, const GArray *experiments)
{
    for (guint i = exploration->confirmations->len; i-- > 0;) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        if (memcmp(confirmation->experiments->data, experiments->data,
                   experiments->len * sizeof(int)) == 0)
            return confirmation;
    }
    return NULL;
}

GArray *exploration_alone(const Exploration *exploration, guint study, int experiment)
{
    GArray *experiments = g_array_new(false, false, sizeof(int));
    for (guint i = 0; i < exploration->studies->len; i++) {
        int member = i == study ? experiment : NO_EXPERIMENT;
        g_array_append_val(experiments, member);
    }
    return experiments;
}
