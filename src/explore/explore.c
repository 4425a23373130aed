#include "explore/explore.h"

#include "explore/budget.h"
#include "explore/confirm.h"
#include "explore/journal.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"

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
    gboolean store_failed;
} Run;

static guint kinds_or_all(const ExploreOptions *options)
{
    return options->kinds ? options->kinds : VARY_ALL;
}

char *explore_key(const char *subject_key, const ExploreOptions *options)
{
    g_autofree char *method = g_utf8_casefold(options->method ? options->method : "", -1);
    g_autofree char *text = g_strdup_printf(
        "%s\n%s\n%u\n%u\n%d\n%s", subject_key, goal_name(options->goal), kinds_or_all(options),
        MAX(options->top, 1), (int)(options->threshold * 1e6), method);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}

static gboolean is_done(Status status, double budget, double spent, const ExploreOptions *options)
{
    return status == STATUS_SKIPPED ||
           (status == STATUS_EXPLORED && options->budget <= MAX(budget, spent) && budget > 0);
}

gboolean explore_find(Store *store, const char *key, const char *machine,
                      const ExploreOptions *options, gint64 *id, gboolean *done, GError **error)
{
    JournalEntry entry;
    if (!journal_find(store, key, machine, &entry, error))
        return FALSE;
    *id = entry.id;
    *done = entry.id != 0 && !options->fresh &&
            is_done(entry.status, entry.budget, entry.spent, options);
    return TRUE;
}

gboolean explore_parse_kinds(const char *text, guint *kinds, GError **error)
{
    static const struct {
        const char *name;
        guint bits;
    } names[] = {
        {"cse", VARY_CSE},     {"force", VARY_FORCE}, {"inline", VARY_INLINE},
        {"knobs", VARY_KNOBS}, {"all", VARY_ALL},
    };
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *kinds = 0;
    for (char **word = words; *word; word++) {
        gsize i = 0;
        while (i < G_N_ELEMENTS(names) && g_ascii_strcasecmp(g_strstrip(*word), names[i].name) != 0)
            i++;
        if (i == G_N_ELEMENTS(names))
            return error_set(error, JITSCOPE_ERROR_USAGE,
                             "--vary has no kind '%s'. Choose from cse, force, inline and knobs.",
                             *word);
        *kinds |= names[i].bits;
    }
    /* Only alone does "cse" mean the classic experiment, with subsets and nothing else. */
    if ((*kinds & VARY_CSE) && *kinds != VARY_CSE)
        *kinds |= VARY_FORCE;
    return *kinds != 0 ||
           error_set(error, JITSCOPE_ERROR_USAGE, "--vary needs a list, such as cse,inline,knobs.");
}

static gboolean run_save(Run *run, GError **error)
{
    if (run->trials.workload)
        exploration_describe(run->exploration, run->trials.workload);
    run->store_failed = !journal_save(run->store, run->exploration, error);
    run->saved_at = clock_now_seconds();
    return !run->store_failed;
}

static void run_show(const Run *run, const char *activity)
{
    run->job->progress(run->exploration->spent / run->options->budget, activity, run->job->data);
}

static gboolean run_before_trial(Activity activity, guint index, void *data, GError **error)
{
    Run *run = data;
    const Study *study = exploration_study(run->exploration, index);
    run->exploration->spent = trials_now(&run->trials) - run->began;
    g_autofree char *text =
        activity == ACTIVITY_CONFIRM
            ? g_strdup_printf("confirming a variant of %s in fresh processes", study->method->name)
            : g_strdup_printf("%u variants of %s so far", study->experiments->len,
                              study->method->name);
    run_show(run, text);
    return interrupt_check(error) &&
           (clock_now_seconds() - run->saved_at < SAVE_EVERY_SECONDS || run_save(run, error));
}

static gboolean run_measure(Run *run, GError **error)
{
    Exploration *exploration = run->exploration;
    double opening = clock_now_seconds();
    g_autofree char *skipped = NULL;
    run_show(run, "starting");
    g_autoptr(Workload) workload =
        run->job->open(exploration->preparation, &skipped, run->job->data, error);
    exploration_set_status(exploration, skipped ? STATUS_SKIPPED : STATUS_EXPLORED, skipped);
    if (!workload)
        return skipped != NULL;
    if (!exploration_describe(exploration, workload))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "its hot methods are no longer those of the stored search. Start again "
                         "with --fresh.");

    g_autoptr(GRand) random = g_rand_new_with_seed(run->options->seed + exploration->trials);
    run->trials = (Trials){exploration, workload, random, run_before_trial, run};
    run->began = trials_now(&run->trials) - exploration->spent - (clock_now_seconds() - opening);
    gboolean finished = budget_spend(&run->trials, kinds_or_all(run->options),
                                     run->began + run->options->budget, error);
    if (finished) {
        exploration->spent = trials_now(&run->trials) - run->began;
        exploration->budget = MAX(exploration->budget, run->options->budget);
    }
    exploration_describe(exploration, workload);
    run->trials = (Trials){0};
    return finished;
}

static gboolean run_to_end(Run *run, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (run->job->doubt)
        doubts_add(run->exploration->doubts, "%s", run->job->doubt);
    if (run_measure(run, &failure))
        return run_save(run, error);
    if (run->store_failed) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return FALSE;
    }
    /* Ctrl-C may reach the program too, and then looks like its failure. */
    if (interrupt_signal() != 0)
        return (run->exploration->studies->len == 0 || run_save(run, error)) &&
               interrupt_check(error);
    exploration_set_status(run->exploration, STATUS_FAILED, failure->message);
    return run_save(run, error);
}

static Exploration *exploration_find_or_begin(Store *store, const char *key, const ExploreJob *job,
                                              const ExploreOptions *options, GError **error)
{
    JournalEntry entry = {0};
    if (!options->fresh && !journal_find(store, key, job->machine, &entry, error))
        return NULL;
    return entry.id ? journal_load(store, entry.id, JOURNAL_TO_RESUME, error)
                    : exploration_new(key, job->machine, job->name, options->goal);
}

static gboolean explore_claimed(Run *run, const char *key, ExploreOutcome *outcome, GError **error)
{
    g_autoptr(Exploration) exploration =
        exploration_find_or_begin(run->store, key, run->job, run->options, error);
    if (!exploration)
        return FALSE;
    run->exploration = exploration;
    guint trials = exploration->trials;
    gboolean reopened = exploration_widen_family(exploration, run->options->family);
    gboolean done =
        is_done(exploration->status, exploration->budget, exploration->spent, run->options);
    gboolean ended = (done && !reopened) || run_to_end(run, error);
    *outcome = (ExploreOutcome){.id = exploration->id, .trials = exploration->trials - trials};
    run->exploration = NULL;
    return ended;
}

gboolean explore_run(Store *store, const ExploreJob *job, const ExploreOptions *options,
                     ExploreOutcome *outcome, GError **error)
{
    g_autofree char *key = explore_key(job->key, options);
    while (!store_claim(store, key)) {
        job->progress(0, "waiting for another jitscope that is exploring it into this store",
                      job->data);
        g_usleep(CLAIM_RETRY_MICROSECONDS);
        if (!interrupt_check(error))
            return FALSE;
    }
    Run run = {.store = store, .job = job, .options = options};
    gboolean ended = interrupt_check(error) && explore_claimed(&run, key, outcome, error);
    store_release(store, key);
    return ended;
}
