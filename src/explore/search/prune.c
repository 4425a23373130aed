#include "explore/search/prune.h"

#include "explore/confirm.h"
#include "explore/search/nominee.h"

#include <math.h>

/* A change has to bring this part of the whole gain. */
static const double LEAST_PART = 0.05;
/* Two-sided. The first may be looked at often, the second once. */
static const double EARLY_ALPHA = 0.02;
static const double LAST_ALPHA = 0.1;
/* Being the best of thousands cannot flatter a variant by so much. */
static const double PLAIN_ALPHA = 0.0002;

enum {
    LEAST_BLOCKS = 4,
    MOST_BLOCKS = 40,
    LEAST_PAIRS = 2,
    MOST_PAIRS = 5
};

/* A variant against a simpler one. */
typedef struct {
    const Pruning *pruning;
    int with, without;
    double deadline;
    Estimate slices; /* of the logarithm of the first's cost over the second's */
} Duel;

static const Study *pruned_study(const Pruning *pruning)
{
    return exploration_study(pruning->trials->exploration, pruning->study);
}

static const Experiment *pruned_experiment(const Pruning *pruning, int experiment)
{
    return study_experiment(pruned_study(pruning), (guint)experiment);
}

static double least_gain(const Pruning *pruning)
{
    Goal goal = pruning->trials->exploration->goal;
    double own = goal_least_gain(goal) * pruned_study(pruning)->method->share;
    return goal == GOAL_SIZE ? own : fmax(own, LEAST_PART * pruning->whole_gain);
}

double prune_expected_gain(const Search *search, const Study *study, guint experiment)
{
    guint count;
    const guint *items = changes_items(study_experiment(study, experiment)->changes, &count);
    double gain = 0;
    for (guint i = 0; i < count; i++)
        gain -= search_effect(search, items[i]).mean;
    return fmax(gain, 0);
}

static bool is_decided(Estimate difference, double least, double alpha)
{
    double margin = estimate_margin(difference, alpha);
    return difference.value - margin > -least ||
           (difference.value <= -least && difference.value + margin < -least / 2);
}

/* With no time for an interval of their own, the slices need the search's word too. */
static bool search_expects_gain(const Duel *duel)
{
    const Pruning *pruning = duel->pruning;
    guint count;
    const guint *items = changes_items(pruned_experiment(pruning, duel->with)->changes, &count);
    for (guint i = 0; i < count; i++) {
        Belief effect = search_effect(pruning->search, items[i]);
        if (!changes_has(pruned_experiment(pruning, duel->without)->changes, items[i]) &&
            effect.mean + 2 * effect.deviation < 0)
            return true;
    }
    return false;
}

/* A few noisy blocks must not overrule the hundreds that the search took. */
static bool search_has_shown(Duel *duel)
{
    Estimate all = search_difference(duel->pruning->search, duel->with, duel->without);
    bool shown = all.count >= LEAST_BLOCKS && all.value <= -least_gain(duel->pruning) &&
                 all.value + estimate_margin(all, PLAIN_ALPHA) < 0;
    duel->slices = shown ? all : duel->slices;
    return shown;
}

static bool duel_in_slices(Duel *duel, bool *pays, GError **error)
{
    const Pruning *pruning = duel->pruning;
    bool exact = pruning->trials->exploration->goal == GOAL_SIZE;
    double least = least_gain(pruning), differences[MOST_BLOCKS];
    guint blocks = 0;
    if ((*pays = !exact && search_has_shown(duel)))
        return true;
    do {
        double costs[2];
        if (!search_time(pruning->search, (int[]){duel->with, duel->without}, 2, costs, error))
            return false;
        differences[blocks++] = costs[0] - costs[1];
        duel->slices = estimate_centre(differences, blocks);
    } while (!exact && blocks < MOST_BLOCKS && trials_now(pruning->trials) < duel->deadline &&
             !(duel->slices.count >= LEAST_BLOCKS && is_decided(duel->slices, least, EARLY_ALPHA)));
    bool is_hurried = !exact && duel->slices.count < LEAST_BLOCKS;
    if (is_hurried)
        duel->slices = search_difference(pruning->search, duel->with, duel->without);
    bool shown = duel->slices.value + estimate_margin(duel->slices, LAST_ALPHA) < 0;
    *pays =
        duel->slices.value <= -least && (exact || (is_hurried ? search_expects_gain(duel) : shown));
    *pays = *pays || (!exact && search_has_shown(duel));
    return true;
}

/* A gain may exist under the pinned profile alone. The slices have shown this one, so it is enough
 * that fresh processes do not rule it out. */
static bool duel_in_processes(const Duel *duel, bool *pays, GError **error)
{
    const Pruning *pruning = duel->pruning;
    g_autoptr(GArray) with =
        exploration_alone(pruning->trials->exploration, pruning->study, duel->with);
    g_autoptr(GArray) without =
        exploration_alone(pruning->trials->exploration, pruning->study, duel->without);
    double least = least_gain(pruning), differences[MOST_PAIRS];
    Estimate estimate = {0};
    for (guint pairs = 0;
         pairs < MOST_PAIRS && trials_now(pruning->trials) < duel->deadline &&
         !(estimate.count >= LEAST_PAIRS && is_decided(estimate, least, LAST_ALPHA));) {
        Measurement simpler, fuller;
        if (!trials_pair(pruning->trials, without, with, &simpler, &fuller, error))
            return false;
        if (fuller.outcome != OUTCOME_OK && simpler.outcome == OUTCOME_OK) {
            *pays = false;
            return true;
        }
        differences[pairs++] = simpler.outcome != OUTCOME_OK ? NAN
                               : fuller.code_hash && fuller.code_hash == simpler.code_hash
                                   ? 0
                                   : log(fuller.cost / simpler.cost);
        estimate = estimate_centre(differences, pairs);
    }
    *pays = estimate.count < LEAST_PAIRS || estimate.value <= -least ||
            estimate.value - estimate_margin(estimate, LAST_ALPHA) < duel->slices.value;
    return true;
}

static bool duel_run(Duel *duel, bool in_processes, bool *pays, GError **error)
{
    const Pruning *pruning = duel->pruning;
    const Experiment *with = pruned_experiment(pruning, duel->with);
    const Experiment *without = pruned_experiment(pruning, duel->without);
    /* A simpler variant that does not work is no rival. */
    *pays = without->outcome != OUTCOME_OK;
    if (*pays || with->code_hash == without->code_hash)
        return true;
    if (!duel_in_slices(duel, pays, error))
        return false;
    *pays |= pruned_experiment(pruning, duel->without)->outcome != OUTCOME_OK;
    return !in_processes || !*pays || duel->slices.value > -PRUNE_VISIBLE_GAIN ||
           pruning->trials->exploration->goal == GOAL_SIZE || duel_in_processes(duel, pays, error);
}

bool prune_pays(const Pruning *pruning, int experiment, int rival, bool *pays, GError **error)
{
    return duel_run(&(Duel){pruning, experiment, rival, pruning->deadline}, false, pays, error);
}

/* Takes the simpler variant unless the experiment pays against it. The time that is left is shared
 * among the `questions` that remain. */
static bool simplify(const Pruning *pruning, int *experiment, const Changes *simpler,
                     guint questions, bool in_processes, GError **error)
{
    double now = trials_now(pruning->trials);
    Duel duel = {pruning, *experiment, .deadline = now + (pruning->deadline - now) / questions};
    bool pays = true;
    if (!search_build(pruning->search, simpler, &duel.without, error) ||
        (duel.without != NO_EXPERIMENT && !duel_run(&duel, in_processes, &pays, error)))
        return false;
    *experiment = pays ? *experiment : duel.without;
    return true;
}

static gint by_least_promise(gconstpointer a, gconstpointer b, gpointer search)
{
    double first = search_effect(search, *(const guint *)a).mean;
    double second = search_effect(search, *(const guint *)b).mean;
    return (first < second) - (first > second);
}

/* The best change alone is the usual answer, and one duel finds it. Otherwise changes go one at a
 * time, since of two that do the same thing each looks idle beside the other. */
bool prune_passengers(const Pruning *pruning, int *experiment, GError **error)
{
    guint count;
    const guint *items = changes_items(pruned_experiment(pruning, *experiment)->changes, &count);
    if (count < 2)
        return true;
    g_autofree guint *order = g_memdup2(items, count * sizeof *items);
    g_qsort_with_data(order, (int)count, sizeof *order, by_least_promise, pruning->search);
    g_autoptr(Changes) best = changes_none();
    changes_toggle(&best, order[count - 1]);
    if (count > 2 && !simplify(pruning, experiment, best, 3, false, error))
        return false;
    for (guint i = 0; i < count; i++) {
        const Changes *changes = pruned_experiment(pruning, *experiment)->changes;
        if (changes_count(changes) < 2 || !changes_has(changes, order[i]))
            continue;
        g_autoptr(Changes) fewer = changes_toggled(changes, order[i]);
        /* The best change is plain after a few blocks, and needs little of the time. */
        if (!simplify(pruning, experiment, fewer, MAX(count - i - 1, 1), true, error))
            return false;
    }
    return true;
}
