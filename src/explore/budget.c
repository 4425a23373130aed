#include "explore/budget.h"

#include "explore/confirm.h"
#include "explore/search/search.h"

#include <math.h>

/* Of a method's time, confirmation is left at least the first part and at most the second. */
static const double CONFIRMATION_PART = 0.33;
static const double MOST_CONFIRMATION_PART = 0.7;
/* A fresh process is guessed to take its start-up and this much more, until one has been timed. */
static const double RUN_SECONDS = 0.4;

/* Each nominee has less of the error to spend than the one before, so more are seldom of use. */
enum {
    MOST_NOMINEES_IN_A_RUN = 3
};

/* What the quickest possible win would take, with a pair to spare. */
static double confirmation_seconds(const Trials *trials, guint study)
{
    const GPtrArray *confirmations = trials->exploration->confirmations;
    double pair = 2 * fmax(trials->builds.first + RUN_SECONDS, pace_seconds(trials->slices));
    for (guint i = 0; i < confirmations->len; i++) {
        const GArray *pairs = ((const Confirmation *)g_ptr_array_index(confirmations, i))->pairs;
        if (pairs->len > 0)
            pair = g_array_index(pairs, Pair, pairs->len - 1).seconds;
    }
    return pair * (confirmation_least_pairs(trials->exploration, study) + 1) +
           trials->workload->check_seconds;
}

/* Finishes what an earlier run left open, but leaves the search a part of the time. */
static bool resume_confirmations(Trials *trials, guint study, double deadline, GError **error)
{
    const GPtrArray *confirmations = trials->exploration->confirmations;
    double now = trials_now(trials);
    double seconds =
        fmax(MOST_CONFIRMATION_PART * (deadline - now), confirmation_seconds(trials, study));
    for (guint i = 0; i < confirmations->len; i++) {
        Confirmation *confirmation = g_ptr_array_index(confirmations, i);
        if (confirmation_study(confirmation) == (int)study &&
            !confirmation_run(trials, confirmation, fmin(now + seconds, deadline), error))
            return false;
    }
    return true;
}

static bool confirm_nominee(Trials *trials, guint study, int nominee, double deadline,
                            GError **error)
{
    Confirmation *confirmation = exploration_add_confirmation(trials->exploration);
    g_array_index(confirmation->experiments, int, study) = nominee;
    return confirmation_run(trials, confirmation, deadline, error);
}

/* Search and confirmation take turns. Once no confirmation would fit, the search has the rest, and
 * whatever it finds is left for a larger budget. */
static bool spend_on_study(Trials *trials, guint study, guint kinds, double deadline,
                           GError **error)
{
    if (!resume_confirmations(trials, study, deadline, error))
        return false;
    g_autoptr(Search) search = search_open(trials, study, kinds, error);
    if (!search)
        return false;
    for (guint turn = 0, nominees = 0;; turn++) {
        double left = deadline - trials_now(trials), needed = confirmation_seconds(trials, study);
        bool last = turn > 0 && (left < 1.5 * needed || nominees == MOST_NOMINEES_IN_A_RUN);
        double kept = fmin(fmax(needed, CONFIRMATION_PART * left), MOST_CONFIRMATION_PART * left);
        if (last && exploration_winner(trials->exploration, study))
            return true;
        if (!search_run(search, last ? deadline : deadline - kept, error))
            return false;
        bool may_confirm = nominees < MOST_NOMINEES_IN_A_RUN && trials_now(trials) < deadline;
        int nominee = may_confirm ? search_nominee(search) : NO_EXPERIMENT;
        if (nominee != NO_EXPERIMENT) {
            if (!confirm_nominee(trials, study, nominee, deadline, error))
                return false;
            const Study *owner = exploration_study(trials->exploration, study);
            nominees += study_experiment(owner, nominee)->outcome != OUTCOME_MISCOMPILED;
            if (exploration_latest(trials->exploration, (int)study)->state == CONFIRMATION_OPEN)
                return true;
        } else if (last || search_is_finished(search)) {
            return true;
        }
    }
}

static guint winner_count(const Exploration *exploration)
{
    guint count = 0;
    for (guint i = 0; i < exploration->studies->len; i++)
        count += exploration_winner(exploration, i) != NULL;
    return count;
}

static bool confirm_together(Trials *trials, double deadline, GError **error)
{
    Exploration *exploration = trials->exploration;
    if (winner_count(exploration) < 2)
        return true;
    Confirmation *joint = exploration_joint(exploration);
    if (!joint) {
        g_autoptr(GArray) winners = exploration_winners(exploration);
        joint = exploration_add_confirmation(exploration);
        g_array_set_size(joint->experiments, 0);
        g_array_append_vals(joint->experiments, winners->data, winners->len);
    }
    return confirmation_run(trials, joint, deadline, error);
}

/* Hotter methods get more time, but less than in proportion: each needs a confirmation. */
static double study_weight(const Exploration *exploration, guint study)
{
    return sqrt(fmax(exploration_study(exploration, study)->method->share, 0.01));
}

bool budget_spend(Trials *trials, guint kinds, double deadline, GError **error)
{
    const Exploration *exploration = trials->exploration;
    guint studies = exploration->studies->len;
    exploration_bar_unsafe(trials->exploration);
    for (guint study = 0; study < studies; study++) {
        double now = trials_now(trials), left = deadline - now, weights = 0;
        if (studies > 1 && winner_count(exploration) + studies - study > 1)
            left -= fmin(confirmation_seconds(trials, study), left / (studies - study + 1));
        for (guint i = study; i < studies; i++)
            weights += study_weight(exploration, i);
        double seconds = left * study_weight(exploration, study) / weights;
        if (!spend_on_study(trials, study, kinds, now + seconds, error))
            return false;
    }
    return confirm_together(trials, deadline, error);
}
