#include "explore/winners.h"

#include "explore/confirm.h"
#include "explore/search/prune.h"
#include "explore/substitute.h"

#include <math.h>

/* A fresh process is guessed to take its start-up and this much more, until one has been timed. */
static const double RUN_SECONDS = 0.3;
/* Pruning gets what confirming does not need, and at least this part of the time. */
static const double LEAST_PRUNING_PART = 0.15;
static const double MOST_PRUNING_PART = 0.6;

typedef struct {
    guint study;
    int experiment;
    double gain; /* that is expected of it */
} Nominee;

static double pair_seconds(const Trials *trials)
{
    const GPtrArray *confirmations = trials->exploration->confirmations;
    double pair = 2 * fmax(trials->builds.first + RUN_SECONDS, pace_seconds(trials->slices));
    pair = fmax(pair, trials->workload->least_pair_seconds);
    if (trials->workload->pair_seconds > 0)
        pair = trials->workload->pair_seconds;
    for (guint i = 0; i < confirmations->len; i++) {
        const GArray *pairs = ((const Confirmation *)g_ptr_array_index(confirmations, i))->pairs;
        if (pairs->len > 0)
            pair = g_array_index(pairs, Pair, pairs->len - 1).seconds;
    }
    return pair;
}

/* With a pair to spare. */
static double confirmation_seconds(const Trials *trials)
{
    return pair_seconds(trials) * (confirmation_least_pairs(trials->exploration) + 1) +
           trials->workload->check_seconds;
}

double winners_seconds(const Trials *trials)
{
    return confirmation_seconds(trials) / (1 - LEAST_PRUNING_PART);
}

static gint by_gain(gconstpointer a, gconstpointer b)
{
    double first = ((const Nominee *)a)->gain, second = ((const Nominee *)b)->gain;
    return (first < second) - (first > second);
}

static GArray *nominees_gather(const Exploration *exploration, Search *const *searches)
{
    GArray *nominees = g_array_new(false, false, sizeof(Nominee));
    for (guint i = 0; i < exploration->studies->len; i++) {
        Nominee nominee = {i, searches[i] ? search_nominee(searches[i]) : NO_EXPERIMENT};
        if (nominee.experiment == NO_EXPERIMENT)
            continue;
        nominee.gain = prune_expected_gain(searches[i], exploration_study(exploration, i),
                                           (guint)nominee.experiment);
        g_array_append_val(nominees, nominee);
    }
    g_array_sort(nominees, by_gain);
    return nominees;
}

static bool nominee_has_lost(const Exploration *exploration, const Nominee *nominee)
{
    g_autoptr(GArray) alone = exploration_alone(exploration, nominee->study, nominee->experiment);
    const Confirmation *own = exploration_confirmation_of(exploration, alone);
    const Study *study = exploration_study(exploration, nominee->study);
    return study_experiment(study, (guint)nominee->experiment)->outcome != OUTCOME_OK ||
           (own && own->state == CONFIRMATION_LOST);
}

/* Leaves NO_EXPERIMENT if nothing of it pays. One that stands `alone` against the default needs no
 * slices to say so: its confirmation will. */
static bool nominee_prune(Nominee *nominee, const Pruning *pruning, bool alone, GError **error)
{
    const Exploration *exploration = pruning->trials->exploration;
    const Confirmation *winner = exploration_winner(exploration, nominee->study);
    int rival = winner ? confirmation_experiment(winner, nominee->study) : DEFAULT_EXPERIMENT;
    int whole = nominee->experiment;
    if (!prune_passengers(pruning, &nominee->experiment, error))
        return false;
    const Study *study = exploration_study(exploration, nominee->study);
    bool is_emptied = nominee->experiment != whole &&
                      study_experiment(study, (guint)nominee->experiment)->code_hash ==
                          study_experiment(study, DEFAULT_EXPERIMENT)->code_hash;
    bool pays = !is_emptied && !nominee_has_lost(exploration, nominee);
    if (pays && !alone && !prune_pays(pruning, nominee->experiment, rival, &pays, error))
        return false;
    if (!pays || nominee->experiment != whole)
        search_dismiss(pruning->search, (guint)whole);
    nominee->experiment = pays ? nominee->experiment : NO_EXPERIMENT;
    return true;
}

static bool nominees_prune(Trials *trials, Search *const *searches, GArray *nominees,
                           double deadline, GError **error)
{
    const Confirmation *best = exploration_best(trials->exploration);
    double left = deadline - trials_now(trials), expected = 0;
    double end = trials_now(trials) +
                 fmin(fmax(left - 1.5 * confirmation_seconds(trials), LEAST_PRUNING_PART * left),
                      MOST_PRUNING_PART * left);
    for (guint i = 0; i < nominees->len; i++)
        expected += g_array_index(nominees, Nominee, i).gain;
    expected = fmax(expected, best ? -confirmation_estimate(best).value : 0);
    bool alone = nominees->len == 1 && !best;
    for (guint i = 0; i < nominees->len;) {
        Nominee *nominee = &g_array_index(nominees, Nominee, i);
        double now = trials_now(trials);
        Pruning pruning = {trials, searches[nominee->study], nominee->study, expected,
                           now + (end - now) / (nominees->len - i)};
        if (!nominee_prune(nominee, &pruning, alone, error))
            return false;
        if (nominee->experiment == NO_EXPERIMENT)
            g_array_remove_index(nominees, i);
        else
            i++;
    }
    return true;
}

/* The same set never gets a second chance, but carries on from its first. */
static bool confirm_set(Trials *trials, const GArray *experiments, double deadline, GError **error)
{
    Confirmation *confirmation = exploration_confirmation_of(trials->exploration, experiments);
    if (!confirmation) {
        confirmation = exploration_add_confirmation(trials->exploration);
        g_array_set_size(confirmation->experiments, 0);
        g_array_append_vals(confirmation->experiments, experiments->data, experiments->len);
    }
    return confirmation_run(trials, confirmation, deadline, error);
}

/* Each leaves time for the joint confirmation, which is the one that the user gains by. */
static bool confirm_alone(Trials *trials, const GArray *nominees, double deadline, GError **error)
{
    for (guint i = 0; i < nominees->len; i++) {
        const Nominee *nominee = &g_array_index(nominees, Nominee, i);
        double now = trials_now(trials), needed = confirmation_seconds(trials);
        double spare = deadline - now - needed;
        if (nominee->gain < PRUNE_VISIBLE_GAIN || spare < needed)
            break;
        g_autoptr(GArray) alone =
            exploration_alone(trials->exploration, nominee->study, nominee->experiment);
        if (!confirm_set(trials, alone, now + fmax(needed, spare / (nominees->len - i)), error))
            return false;
    }
    return true;
}

/* The winners so far, with the nominees that still stand in their methods' places. */
static GArray *joint_members(const Exploration *exploration, const GArray *nominees, guint *count)
{
    GArray *members = exploration_winners(exploration);
    for (guint i = 0; nominees && i < nominees->len; i++) {
        const Nominee *nominee = &g_array_index(nominees, Nominee, i);
        if (!nominee_has_lost(exploration, nominee))
            g_array_index(members, int, nominee->study) = nominee->experiment;
    }
    *count = 0;
    for (guint i = 0; i < members->len; i++)
        *count += g_array_index(members, int, i) != NO_EXPERIMENT;
    return members;
}

/* A member that spoils the confirmation is marked as failed, and the rest try again without it. */
static bool confirm_together(Trials *trials, const GArray *nominees, double deadline,
                             GError **error)
{
    for (guint count, before = G_MAXUINT;; before = count) {
        g_autoptr(GArray) members = joint_members(trials->exploration, nominees, &count);
        if (count == 0 || count >= before)
            break;
        if (!confirm_set(trials, members, deadline, error))
            return false;
    }
    return true;
}

/* A patch is worth more than a narrower interval. */
static bool best_improve(Trials *trials, double deadline, GError **error)
{
    if (!substitutes_confirm(trials, confirmation_seconds(trials), deadline, error))
        return false;
    Confirmation *best = exploration_best(trials->exploration);
    return !best || confirmation_refine(trials, best, deadline, error);
}

bool winners_resume(Trials *trials, double deadline, GError **error)
{
    const Exploration *exploration = trials->exploration;
    for (guint i = exploration->confirmations->len; i-- > 0;) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        const Confirmation *best = exploration_best(exploration);
        if (!(best && confirmation_includes(best, confirmation)) &&
            !confirmation_run(trials, confirmation, deadline, error))
            return false;
    }
    return confirm_together(trials, NULL, deadline, error) && best_improve(trials, deadline, error);
}

/* Leaves the nominees that pay. */
static bool nominees_confirm(Trials *trials, Search *const *searches, GArray *nominees,
                             double deadline, GError **error)
{
    if (nominees->len == 0 || trials_now(trials) >= deadline)
        return true;
    if (!nominees_prune(trials, searches, nominees, deadline, error))
        return false;
    guint members;
    g_array_unref(joint_members(trials->exploration, nominees, &members));
    return (members <= 1 || confirm_alone(trials, nominees, deadline, error)) &&
           confirm_together(trials, nominees, deadline, error);
}

bool winners_confirm(Trials *trials, Search *const *searches, double deadline, bool *tried,
                     GError **error)
{
    g_autoptr(GArray) nominees = nominees_gather(trials->exploration, searches);
    guint gathered = nominees->len, confirmations = trials->exploration->confirmations->len;
    bool done = nominees_confirm(trials, searches, nominees, deadline, error) &&
                (gathered == 0 || best_improve(trials, deadline, error));
    *tried = nominees->len < gathered || trials->exploration->confirmations->len > confirmations;
    return done;
}

bool winners_confirm_given(Trials *trials, Search *const *searches, const GArray *experiments,
                           const double *gains, double deadline, GError **error)
{
    g_autoptr(GArray) nominees = g_array_new(false, false, sizeof(Nominee));
    for (guint i = 0; i < experiments->len; i++) {
        Nominee nominee = {i, g_array_index(experiments, int, i), gains[i]};
        if (nominee.experiment != NO_EXPERIMENT)
            g_array_append_val(nominees, nominee);
    }
    g_array_sort(nominees, by_gain);
    return nominees_confirm(trials, searches, nominees, deadline, error);
}
