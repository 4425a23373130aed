#include "explore/budget.h"

#include "explore/confirm.h"
#include "explore/search/crew.h"
#include "explore/winners.h"

#include <math.h>

/* Of the time, confirmation is left at least the first part and at most the second. */
static const double CONFIRMATION_PART = 0.33;
static const double MOST_CONFIRMATION_PART = 0.7;
/* Nominees of this weight, a tenth of the whole, are confirmed before cooler methods are searched.
 */
static const double PLAIN_WEIGHT = 7;

/* Each nominee has less of the error to spend than the one before, so more are seldom of use. */
enum {
    MOST_ROUNDS_IN_A_RUN = 3
};

/* Search and confirmation take turns. Once no confirmation would fit, the search has the rest, and
 * whatever it finds is left for a larger budget. */
static bool take_turns(Trials *trials, Crews *crews, double deadline, GError **error)
{
    for (guint turn = 0, rounds = 0;; turn++) {
        double start = trials_now(trials), left = deadline - start;
        double needed = winners_seconds(trials);
        bool may_confirm = rounds < MOST_ROUNDS_IN_A_RUN, tried = false;
        bool last = turn > 0 && (left < 1.5 * needed || !may_confirm);
        double kept = fmin(fmax(needed, CONFIRMATION_PART * left), MOST_CONFIRMATION_PART * left);
        if (last && exploration_best(trials->exploration))
            return true;
        if (!crews_search(crews, last ? deadline : deadline - kept, last ? INFINITY : PLAIN_WEIGHT,
                          error) ||
            (may_confirm && crews_weight(crews) >= 1 &&
             !winners_confirm(trials, crews_searches(crews), deadline, &tried, error)))
            return false;
        rounds += tried;
        double now = trials_now(trials);
        if (now >= deadline || (!tried && (last || now == start || crews_are_finished(crews))))
            return true;
    }
}

bool budget_spend(Trials *trials, guint kinds, double deadline, GError **error)
{
    exploration_bar_unsafe(trials->exploration);
    double start = trials_now(trials);
    double resuming = fmax(MOST_CONFIRMATION_PART * (deadline - start), winners_seconds(trials));
    if (!winners_resume(trials, fmin(start + resuming, deadline), error))
        return false;
    g_autoptr(Crews) crews = crews_open(trials, kinds, error);
    return crews && take_turns(trials, crews, deadline, error) &&
           winners_resume(trials, deadline, error);
}
