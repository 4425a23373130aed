#include "explore/budget.h"

#include "explore/confirm.h"
#include "explore/search/search.h"
#include "explore/winners.h"

#include <math.h>

/* Of a method's time, confirmation is left at least the first part and at most the second. */
static const double CONFIRMATION_PART = 0.33;
static const double MOST_CONFIRMATION_PART = 0.7;

/* Each nominee has less of the error to spend than the one before, so more are seldom of use. */
enum {
    MOST_NOMINEES_IN_A_RUN = 3
};

/* Search and confirmation take turns. Once no confirmation would fit, the search has the rest, and
 * whatever it finds is left for a larger budget. */
static bool spend_on_study(Trials *trials, guint study, guint kinds, double deadline,
                           GError **error)
{
    g_autoptr(Search) search = search_open(trials, study, kinds, error);
    if (!search)
        return false;
    g_autofree Search **searches = g_new0(Search *, trials->exploration->studies->len);
    searches[study] = search;
    for (guint turn = 0, nominees = 0;; turn++) {
        double left = deadline - trials_now(trials), needed = winners_seconds(trials);
        bool last = turn > 0 && (left < 1.5 * needed || nominees == MOST_NOMINEES_IN_A_RUN);
        double kept = fmin(fmax(needed, CONFIRMATION_PART * left), MOST_CONFIRMATION_PART * left);
        if (last && exploration_winner(trials->exploration, study))
            return true;
        bool tried = false;
        if (!search_run(search, last ? deadline : deadline - kept, error) ||
            (nominees < MOST_NOMINEES_IN_A_RUN &&
             !winners_confirm(trials, searches, deadline, &tried, error)))
            return false;
        nominees += tried;
        if (trials_now(trials) >= deadline || (!tried && (last || search_is_finished(search))))
            return true;
    }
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
    double start = trials_now(trials);
    double resuming = fmax(MOST_CONFIRMATION_PART * (deadline - start), winners_seconds(trials));
    if (!winners_resume(trials, fmin(start + resuming, deadline), error))
        return false;
    for (guint study = 0; study < studies; study++) {
        double now = trials_now(trials), left = deadline - now, weights = 0;
        for (guint i = study; i < studies; i++)
            weights += study_weight(exploration, i);
        double seconds = left * study_weight(exploration, study) / weights;
        if (!spend_on_study(trials, study, kinds, now + seconds, error))
            return false;
    }
    return winners_resume(trials, deadline, error);
}
