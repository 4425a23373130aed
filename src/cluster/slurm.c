#include "cluster/slurm.h"

#include <stdlib.h>

#include "cluster/slurm_queue.h"
#include "cluster/slurm_spool.h"
#include "explore/confirm.h"
#include "explore/storage.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "host/pause.h"
#include "run/subject.h"

#define ATTEMPTS 3
/* NFS may show a new file a minute late. */
#define RESULT_DELAY_SECONDS 90.0
/* Long enough for the controller to be restarted. */
#define SILENCE_SECONDS 600.0
/* The queue is asked less often as the run gets longer: the controller serves many users. */
#define POLL_LEAST_SECONDS 0.5
#define POLL_MOST_SECONDS 15.0
#define POLL_SHARE_OF_RUN 0.02

typedef enum {
    TASK_WAITING,
    TASK_SUBMITTED,
    TASK_FINISHED
} TaskState;

typedef struct {
    const Subject *subject;
    char *key;
    TaskState state;
    gint64 id;      /* of its latest exploration, which a task continues; or 0 */
    Status status;  /* of that exploration */
    guint trials;   /* likewise */
    guint attempts; /* in a row that brought no progress */
    char *job;      /* "JOB_TASK", of the latest attempt */
    char *folder;   /* likewise */
    double seen_at; /* when Slurm last showed it pending or running */
} Task;

typedef struct {
    const SlurmRequest *request;
    Spool *spool;
    Task *tasks;
    guint count;
    guint arrays; /* submitted so far */
    guint array_limit;
    guint trials;       /* that tasks have brought */
    double answered_at; /* by squeue */
    PauseMark mark;
} Cluster;

static void cluster_clear(Cluster *cluster)
{
    for (guint i = 0; i < cluster->count; i++) {
        g_free(cluster->tasks[i].key);
        g_free(cluster->tasks[i].job);
        g_free(cluster->tasks[i].folder);
    }
    g_free(cluster->tasks);
    spool_free(cluster->spool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cluster, cluster_clear)

static guint count_tasks(const Cluster *cluster, TaskState state)
{
    guint count = 0;
    for (guint i = 0; i < cluster->count; i++)
        count += cluster->tasks[i].state == state;
    return count;
}

static bool look_up(const Cluster *cluster, Task *task, GError **error)
{
    Store *store = cluster->request->store;
    if (!exploration_find(store, task->key, NULL, &task->id, error))
        return false;
    if (!task->id)
        return true;
    g_autoptr(Exploration) exploration = exploration_load(store, task->id, LOAD_TO_REPORT, error);
    if (!exploration)
        return false;
    task->status = exploration->status;
    task->trials = exploration->trials;
    return true;
}

static bool plan_tasks(Cluster *cluster, GError **error)
{
    const SlurmRequest *request = cluster->request;
    cluster->count = request->subjects->len;
    cluster->tasks = g_new0(Task, cluster->count);
    for (guint i = 0; i < cluster->count; i++) {
        Task *task = &cluster->tasks[i];
        bool done;
        task->subject = request->subjects->pdata[i];
        task->key = explore_key(task->subject->key, request->options);
        if (!explore_is_done(request->store, task->key, task->subject->inputs, request->options,
                             &done, error) ||
            !look_up(cluster, task, error))
            return false;
        task->state = done ? TASK_FINISHED : TASK_WAITING;
    }
    return true;
}

static bool task_resumes(const Cluster *cluster, const Task *task)
{
    return task->id && !cluster->request->options->fresh;
}

static char *submit_script(const Cluster *cluster, const char *folder, guint count, GError **error)
{
    g_autofree char *script = spool_script(cluster->spool);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, script, folder, NULL);
    g_strv_builder_addv(words, (const char **)cluster->request->task_argv);
    g_auto(GStrv) command = g_strv_builder_end(words);
    return queue_submit(spool_name(cluster->spool), count, cluster->request->sbatch_options,
                        (const char *const *)command, error);
}

/* Keeps the queue topped up, within the size of one array: clusters limit a user's jobs. */
static bool submit_waiting(Cluster *cluster, GError **error)
{
    guint submitted = count_tasks(cluster, TASK_SUBMITTED);
    if (submitted > cluster->array_limit / 2 || count_tasks(cluster, TASK_WAITING) == 0)
        return true;

    g_autofree char *folder = spool_array_folder(cluster->spool, cluster->arrays++);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (guint i = 0; i < cluster->count && submitted + chosen->len < cluster->array_limit; i++) {
        Task *task = &cluster->tasks[i];
        if (task->state != TASK_WAITING)
            continue;
        g_autofree char *shard = g_strdup_printf("%u/%u", i + 1, cluster->count);
        g_free(task->folder);
        task->folder = g_strdup_printf("%s/%u", folder, chosen->len);
        if (!interrupt_check(error) ||
            !spool_task_prepare(cluster->spool, task->folder, shard,
                                task_resumes(cluster, task) ? task->key : NULL, error))
            return false;
        g_ptr_array_add(chosen, task);
    }

    g_autofree char *job = submit_script(cluster, folder, chosen->len, error);
    for (guint i = 0; job && i < chosen->len; i++) {
        Task *task = chosen->pdata[i];
        g_free(task->job);
        task->job = g_strdup_printf("%s_%u", job, i);
        task->state = TASK_SUBMITTED;
        task->seen_at = clock_now_seconds();
        task->attempts++;
    }
    return job != NULL;
}

/* As after a failure on one machine, what was measured stays, and the next run continues it. */
static bool give_up(const Cluster *cluster, Task *task, const char *how, GError **error)
{
    const SlurmRequest *request = cluster->request;
    g_autofree char *log = spool_task_log(task->folder);
    g_autofree char *reason = g_strdup_printf(
        "%d Slurm tasks brought no result. The last, %s, %s. %s%s", ATTEMPTS, task->job, how,
        log ? "Its output ended with:\n"
            : "It wrote no log: every node must have the store's folder, at the same path",
        log ? log : "");
    g_autoptr(Exploration) exploration =
        task_resumes(cluster, task)
            ? exploration_load(request->store, task->id, LOAD_TO_RESUME, error)
            : exploration_new(task->key, "no Slurm node", task->subject->name,
                              request->options->goal);
    if (!exploration)
        return false;
    exploration_set_status(exploration, STATUS_FAILED, reason);
    bool saved = exploration_save(request->store, exploration, error);
    task->id = exploration->id;
    task->state = TASK_FINISHED;
    return saved;
}

static bool lose(const Cluster *cluster, Task *task, const char *how, GError **error)
{
    if (task->attempts == ATTEMPTS)
        return give_up(cluster, task, how, error);
    progress_note(cluster->request->progress, "Slurm task %s (%s) %s; trying again", task->job,
                  task->subject->name, how);
    task->state = TASK_WAITING;
    return true;
}

/* A benchmark that failed is a result like any other. A task that was stopped, by a time limit say,
 * is continued by the next. */
static bool collect(Cluster *cluster, Task *task, int status, GError **error)
{
    Task before = *task;
    MergeCounts merged = {0};
    if (!spool_task_merge(cluster->spool, task->folder, &merged, error) ||
        !look_up(cluster, task, error))
        return false;
    bool continued = task->id == before.id;
    cluster->trials += task->trials - (continued ? before.trials : 0);
    if (continued && task->trials > before.trials)
        task->attempts = 0;
    /* What the store had before is the answer only if the task found nothing left to do. */
    bool answered =
        !continued || merged.updated > 0 || (status == EXIT_SUCCESS && merged.added == 0);
    if (task->id && answered &&
        status == (task->status == STATUS_FAILED ? EXIT_FAILURE : EXIT_SUCCESS)) {
        task->state = TASK_FINISHED;
        return true;
    }
    g_autofree char *how = status == EXIT_SUCCESS
                               ? g_strdup("ran under other DOTNET_ variables than this command")
                               : g_strdup_printf("ended with status %d", status);
    return lose(cluster, task, how, error);
}

static bool follow(Cluster *cluster, Task *task, const QueueEntry *entry, GError **error)
{
    QueueState state = entry ? entry->state : QUEUE_ABSENT;
    int status;
    if (state != QUEUE_PENDING && spool_task_ended(task->folder, &status))
        return collect(cluster, task, status, error);
    if (state == QUEUE_LOST) {
        g_autofree char *how = g_strdup_printf("ended as %s", entry->state_name);
        return lose(cluster, task, how, error);
    }
    if (state == QUEUE_PENDING || state == QUEUE_RUNNING)
        task->seen_at = clock_now_seconds();
    return clock_now_seconds() - task->seen_at < RESULT_DELAY_SECONDS ||
           lose(cluster, task, "left the queue with no result", error);
}

/* Time in which we stood still was no silence of Slurm's. */
static void forgive_pause(Cluster *cluster)
{
    if (!paused_since(cluster->mark))
        return;
    cluster->mark = pause_mark();
    cluster->answered_at = clock_now_seconds();
    for (guint i = 0; i < cluster->count; i++)
        cluster->tasks[i].seen_at = cluster->answered_at;
}

static bool poll_queue(Cluster *cluster, GError **error)
{
    g_autoptr(GError) silent = NULL;
    g_autoptr(GHashTable) entries = queue_list(spool_name(cluster->spool), &silent);
    forgive_pause(cluster);
    if (!entries)
        return clock_now_seconds() - cluster->answered_at < SILENCE_SECONDS ||
               error_set(error, JITSCOPE_ERROR_TIMEOUT, "Slurm has stopped answering: %s",
                         silent->message);
    cluster->answered_at = clock_now_seconds();

    guint running = 0;
    const char *waiting_for = NULL;
    for (guint i = 0; i < cluster->count; i++) {
        Task *task = &cluster->tasks[i];
        const QueueEntry *entry = task->job ? g_hash_table_lookup(entries, task->job) : NULL;
        if (task->state == TASK_SUBMITTED && !follow(cluster, task, entry, error))
            return false;
        if (task->state != TASK_SUBMITTED || !entry)
            continue;
        running += entry->state == QUEUE_RUNNING;
        if (entry->state == QUEUE_PENDING && !waiting_for && !g_str_equal(entry->where, "(None)"))
            waiting_for = entry->where;
    }
    guint finished = count_tasks(cluster, TASK_FINISHED);
    bool waits = waiting_for && running == 0;
    progress_update(cluster->request->progress, (double)finished / cluster->count,
                    "%u of %u benchmarks done, %u running%s%s", finished, cluster->count, running,
                    waits ? "; waiting " : "", waits ? waiting_for : "");
    return true;
}

static bool pause_for(double seconds, GError **error)
{
    /* g_usleep sleeps on through a signal. */
    for (double end = clock_now_seconds() + seconds; clock_now_seconds() < end;) {
        if (interrupt_signal())
            break;
        g_usleep(G_USEC_PER_SEC / 20);
    }
    return interrupt_check(error);
}

static bool run_tasks(Cluster *cluster, GError **error)
{
    double start = cluster->answered_at = clock_now_seconds();
    cluster->array_limit = queue_array_limit();
    while (count_tasks(cluster, TASK_FINISHED) < cluster->count) {
        double interval = POLL_SHARE_OF_RUN * (clock_now_seconds() - start);
        if (!submit_waiting(cluster, error) ||
            !pause_for(CLAMP(interval, POLL_LEAST_SECONDS, POLL_MOST_SECONDS), error) ||
            !poll_queue(cluster, error))
            return false;
    }
    return true;
}

bool slurm_explore(const SlurmRequest *request, GArray *ids, guint *trials, GError **error)
{
    g_auto(Cluster) cluster = {.request = request};
    if (!(cluster.spool = spool_new(request->store, error)))
        return false;
    bool ran = plan_tasks(&cluster, error) && run_tasks(&cluster, error);
    if (!ran && count_tasks(&cluster, TASK_SUBMITTED) > 0)
        progress_note(request->progress,
                      "Cancelling the Slurm jobs, and keeping what they have measured");

    g_autoptr(GError) unclosed = NULL;
    if (!spool_close(cluster.spool, &unclosed))
        progress_note(request->progress, "%s", unclosed->message);
    for (guint i = 0; ran && i < cluster.count; i++)
        g_array_append_val(ids, cluster.tasks[i].id);
    *trials += cluster.trials;
    return ran;
}
