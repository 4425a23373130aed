#include "explore/explore.h"

#include "decision/vary.h"
#include "explore/budget.h"
#include "explore/confirm.h"
#include "explore/leads/recheck.h"
#include "explore/storage.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "host/pause.h"

/* A save waits for the disk, so quick trials share one. A kill loses no more than this. */
static const double SAVE_EVERY_SECONDS = 0.5;
enum {
    CLAIM_RETRY_MICROSECONDS = 100000
};

typedef struct {
    Store *store;
    const ExploreJob *job;
    const ExploreOptions *options;
    Exploration *exploration;
    Trials trials;
    double
        began; /* when the exploration would have, on the workload's clock, had it never paused */
    double saved_at; /* on the real clock */
    bool store_failed;
    PauseMark mark;
    guint first_trials; /* that the store had */
} Explorer;

static guint kinds_or_all(const ExploreOptions *options)
{
    return options->kinds ? options->kinds : vary_default();
}

char *explore_key(const char *subject_key, const ExploreOptions *options)
{
    g_autofree char *method = g_utf8_casefold(options->method ? options->method : "", -1);
    g_autofree char *text = g_strdup_printf(
        "%s\n%s\n%u\n%u\n%d\n%s", subject_key, goal_name(options->goal), kinds_or_all(options),
        options->top, options->threshold > 0 ? (int)(options->threshold * 1e6) : -1, method);
    g_autofree char *entries = options->from ? plan_flatten(options->from) : NULL;
    g_autofree char *all = g_strconcat(text, entries, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

/* A skip rests on the time that the survey was given, so a larger budget looks again. */
static bool is_done(const Exploration *exploration, const ExploreOptions *options)
{
    return exploration->status != STATUS_FAILED && exploration->budget > 0 &&
           options->budget <= MAX(exploration->budget, exploration->spent);
}

/* `*found` stays NULL if there is none, or if the program's data has changed since. */
static bool exploration_recall(Store *store, const char *key, const ExploreJob *job,
                               Exploration **found, GError **error)
{
    gint64 id;
    if (!exploration_find(store, key, job->machine, &id, error) ||
        (id && !(*found = exploration_load(store, id, LOAD_TO_RESUME, error))))
        return false;
    if (!id || !job->inputs)
        return true;
    g_auto(GStrv) documents = g_strsplit((*found)->inputs ? (*found)->inputs : "{}", "\n", -1);
    g_autofree char *change = inputs_restore(job->inputs, (const char *const *)documents);
    if (change) {
        progress_note(job->progress, "%s", change);
        g_clear_pointer(found, exploration_free);
    }
    return true;
}

bool explore_is_done(Store *store, const char *key, Inputs *inputs, const ExploreOptions *options,
                     bool *done, GError **error)
{
    g_autoptr(Exploration) exploration = NULL;
    bool read = options->fresh || exploration_recall(store, key, &(ExploreJob){.inputs = inputs},
                                                     &exploration, error);
    *done = exploration && is_done(exploration, options) &&
            !exploration_widen_family(exploration, options->family);
    return read;
}

/* Nothing that was observed since a pause reaches the store: explore_run goes back to the last
 * save. */
static bool run_check_unpaused(const Explorer *explorer, GError **error)
{
    return !paused_since(explorer->mark) || error_set(error, JITSCOPE_ERROR_INTERRUPTED, "paused");
}

static bool run_save(Explorer *explorer, GError **error)
{
    if (!run_check_unpaused(explorer, error))
        return false;
    char *inputs = explorer->job->inputs ? inputs_save(explorer->job->inputs) : NULL;
    if (inputs) {
        g_free(explorer->exploration->inputs);
        explorer->exploration->inputs = inputs;
        explorer->exploration->inputs_saved = false;
    }
    if (explorer->trials.workload)
        exploration_describe(explorer->exploration, explorer->trials.workload);
    explorer->store_failed = !exploration_save(explorer->store, explorer->exploration, error);
    explorer->saved_at = clock_now_seconds();
    return !explorer->store_failed;
}

static void run_show(const Explorer *explorer, const char *activity)
{
    progress_update(explorer->job->progress,
                    explorer->exploration->spent / explorer->options->budget, "%s", activity);
}

static bool run_before_trial(Activity activity, guint index, void *data, GError **error)
{
    Explorer *explorer = data;
    const Study *study = exploration_study(explorer->exploration, index);
    explorer->exploration->spent = trials_now(&explorer->trials) - explorer->began;
    g_autofree char *text =
        activity == ACTIVITY_CONFIRM
            ? g_strdup_printf("confirming a variant of %s in %s", study->method->name,
                              confirmation_place(explorer->exploration))
            : g_strdup_printf("%u variants of %s so far", study->experiments->len,
                              study->method->name);
    run_show(explorer, text);
    return interrupt_check(error) && run_check_unpaused(explorer, error) &&
           (clock_now_seconds() - explorer->saved_at < SAVE_EVERY_SECONDS ||
            run_save(explorer, error));
}

static bool run_measure(Explorer *explorer, GError **error)
{
    Exploration *exploration = explorer->exploration;
    double opening = clock_now_seconds();
    g_autofree char *skipped = NULL;
    run_show(explorer, "starting");
    g_autoptr(Workload) workload =
        explorer->job->open(exploration->preparation, &skipped, explorer->job->data, error);
    exploration_set_status(exploration, skipped ? STATUS_SKIPPED : STATUS_EXPLORED, skipped);
    if (skipped)
        exploration->budget = MAX(exploration->budget, explorer->options->budget);
    if (!workload)
        return skipped != NULL;
    if (!exploration_describe(exploration, workload))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "its hot methods are no longer those of the stored search. Start again "
                         "with --fresh.");

    g_autoptr(GRand) random = g_rand_new_with_seed(explorer->options->seed + exploration->trials);
    explorer->trials = (Trials){exploration,      workload, random,
                                run_before_trial, explorer, .leads = explorer->job->leads};
    explorer->began =
        trials_now(&explorer->trials) - exploration->spent - (clock_now_seconds() - opening);
    const ExploreOptions *options = explorer->options;
    double deadline = explorer->began + options->budget;
    bool finished =
        (!options->from || plan_recheck(&explorer->trials, options->from, kinds_or_all(options),
                                        deadline, explorer->job->progress, error)) &&
        budget_spend(&explorer->trials, kinds_or_all(options), deadline, error);
    const Confirmation *best = exploration_best(exploration);
    finished = finished && trials_leave(&explorer->trials, best ? best->experiments : NULL, error);
    if (finished) {
        exploration->spent = trials_now(&explorer->trials) - explorer->began;
        exploration->budget = MAX(exploration->budget, explorer->options->budget);
    }
    exploration_describe(exploration, workload);
    explorer->trials = (Trials){0};
    return finished;
}

static bool run_to_end(Explorer *explorer, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (explorer->job->doubt)
        doubts_add(explorer->exploration->doubts, "uncached", "%s", explorer->job->doubt);
    if (run_measure(explorer, &failure))
        return run_save(explorer, error);
    if (explorer->store_failed) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    /* Ctrl-C may reach the program too, and then looks like its failure. */
    if (interrupt_signal() != 0)
        return (explorer->exploration->studies->len == 0 || run_save(explorer, error)) &&
               interrupt_check(error);
    exploration_set_status(explorer->exploration, STATUS_FAILED, failure->message);
    return run_save(explorer, error);
}

/* Continues the exploration in `outcome`, if it has one yet, and else the stored one or a new one.
 */
static bool explore_until_paused(Explorer *explorer, const char *key, ExploreOutcome *outcome,
                                 GError **error)
{
    const ExploreJob *job = explorer->job;
    const ExploreOptions *options = explorer->options;
    g_autoptr(Exploration) exploration = NULL;
    if (outcome->id
            ? !(exploration = exploration_load(explorer->store, outcome->id, LOAD_TO_RESUME, error))
            : !options->fresh &&
                  !exploration_recall(explorer->store, key, job, &exploration, error))
        return false;
    if (!exploration)
        exploration = exploration_new(key, job->machine, job->name, options->goal);
    if (!outcome->id)
        explorer->first_trials = exploration->trials;
    explorer->exploration = exploration;
    bool reopened = exploration_widen_family(exploration, options->family);
    bool ended = (is_done(exploration, options) && !reopened) || run_to_end(explorer, error);
    *outcome = (ExploreOutcome){exploration->id, exploration->trials - explorer->first_trials};
    explorer->exploration = NULL;
    return ended;
}

static bool explore_claimed(Explorer *explorer, const char *key, ExploreOutcome *outcome,
                            GError **error)
{
    *outcome = (ExploreOutcome){0};
    for (guint tries = 0; pause_allow_retry(&tries, error);) {
        if (tries > 1)
            progress_note(explorer->job->progress, PAUSE_NOTE);
        g_autoptr(GError) failure = NULL;
        explorer->mark = pause_mark();
        if (explore_until_paused(explorer, key, outcome, &failure))
            return true;
        if (explorer->store_failed || !paused_since(explorer->mark)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return false;
}

bool explore_run(Store *store, const ExploreJob *job, const ExploreOptions *options,
                 ExploreOutcome *outcome, GError **error)
{
    g_autofree char *leads = job->leads && job->leads->only ? leads_text(job->leads) : NULL;
    g_autofree char *subject_key = g_strconcat(job->key, leads, NULL);
    g_autofree char *key = explore_key(subject_key, options);
    while (!store_claim(store, key)) {
        progress_update(job->progress, 0,
                        "waiting for another jitscope that is exploring it into this store");
        g_usleep(CLAIM_RETRY_MICROSECONDS);
        if (!interrupt_check(error))
            return false;
    }
    Explorer explorer = {.store = store, .job = job, .options = options};
    bool ended = explore_claimed(&explorer, key, outcome, error);
    store_release(store, key);
    return ended;
}
