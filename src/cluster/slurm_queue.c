#include "cluster/slurm_queue.h"

#include <string.h>

#include "host/clock.h"
#include "host/error.h"
#include "host/string_list.h"

#define USUAL_ARRAY_LIMIT 1000
#define HAND_BACK_SECONDS 15.0
#define CANCEL_POLL_US 300000

/* With the user's own filters, a live task would seem to have left the queue, and would not be
 * cancelled. SBATCH_WAIT would hold us until the jobs end. */
static char **environment_without_habits(void)
{
    static const char *const habits[] = {"SQUEUE_*", "SCANCEL_*", "SBATCH_WAIT", NULL};
    g_auto(GStrv) names = g_listenv();
    char **environment = g_get_environ();
    for (char **name = names; *name; name++)
        if (string_matches_any(*name, habits))
            environment = g_environ_unsetenv(environment, *name);
    return environment;
}

/* Its output, or NULL with its complaint. */
static char *run(const char *const *argv, GError **error)
{
    g_autofree char *out = NULL;
    g_autofree char *complaint = NULL;
    g_auto(GStrv) environment = environment_without_habits();
    int status;
    if (!g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                      &complaint, &status, error))
        return NULL;
    if (status == 0)
        return g_steal_pointer(&out);
    error_set(error, JITSCOPE_ERROR_FAILED, "%s failed: %s", argv[0], g_strchomp(complaint));
    return NULL;
}

bool queue_check(GError **error)
{
    static const char *const commands[] = {"sbatch", "squeue", "scancel"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autofree char *found = g_find_program_in_path(commands[i]);
        if (!found)
            return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                             "--slurm needs %s, which is not in PATH. Run it on a machine that "
                             "can submit jobs, or split the suite with --shard I/N",
                             commands[i]);
    }
    return true;
}

guint queue_array_limit(void)
{
    g_autofree char *settings = run((const char *[]){"scontrol", "show", "config", NULL}, NULL);
    const char *line = settings ? strstr(settings, "\nMaxArraySize") : NULL;
    const char *equals = line ? strchr(line, '=') : NULL;
    guint64 limit = equals ? g_ascii_strtoull(equals + 1, NULL, 10) : 0;
    return limit > 0 && limit < USUAL_ARRAY_LIMIT ? (guint)limit : USUAL_ARRAY_LIMIT;
}

char *queue_submit(const char *name, guint count, const char *const *options,
                   const char *const *script_and_arguments, GError **error)
{
    g_autofree char *array = g_strdup_printf("--array=0-%u", count - 1);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* The later of two options wins: the user may replace the first ones, but not the last. */
    g_strv_builder_add_many(words, "sbatch", "--exclusive", "--nodes=1", "--ntasks=1",
                            "--export=ALL", "--output=/dev/null", NULL);
    if (options)
        g_strv_builder_addv(words, (const char **)options);
    g_strv_builder_add_many(words, "--parsable", "--no-requeue", "--job-name", name, array, NULL);
    g_strv_builder_addv(words, (const char **)script_and_arguments);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    g_autofree char *answer = run((const char *const *)argv, error);
    if (!answer)
        return NULL;
    /* Sites' wrappers print notices before the number. */
    const char *last = strrchr(g_strchomp(answer), '\n');
    last = last ? last + 1 : answer;
    size_t digits = strspn(last, "0123456789");
    if (digits == 0) {
        error_set(error, JITSCOPE_ERROR_FAILED, "sbatch submitted no job; check --slurm-arg. %s",
                  answer);
        return NULL;
    }
    return g_strndup(last, digits);
}

static QueueState state_from_name(const char *name)
{
    static const char *const lost[] = {"BOOT_FAIL", "CANCELLED", "DEADLINE",
                                       "FAILED",    "NODE_FAIL", "OUT_OF_MEMORY",
                                       "PREEMPTED", "TIMEOUT",   NULL};
    static const char *const waiting[] = {"PENDING", "REQUEUE*", "*_HOLD", "SPECIAL_EXIT", NULL};
    if (g_strv_contains(lost, name))
        return QUEUE_LOST;
    if (g_str_equal(name, "COMPLETED"))
        return QUEUE_COMPLETED;
    return string_matches_any(name, waiting) ? QUEUE_PENDING : QUEUE_RUNNING;
}

static void entry_free(void *data)
{
    QueueEntry *entry = data;
    g_free(entry->state_name);
    g_free(entry->where);
    g_free(entry);
}

GHashTable *queue_parse(const char *listing)
{
    GHashTable *entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    g_auto(GStrv) lines = g_strsplit_set(listing, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(g_strstrip(*line), "|", 3);
        if (g_strv_length(fields) != 3)
            continue;
        QueueEntry entry = {state_from_name(fields[1]), g_strdup(fields[1]), g_strdup(fields[2])};
        g_hash_table_insert(entries, g_strdup(fields[0]), g_memdup2(&entry, sizeof entry));
    }
    return entries;
}

GHashTable *queue_list(const char *name, GError **error)
{
    const char *argv[] = {"squeue", "--noheader",           "--array",
                          "--all",  "--states=all",         "--name",
                          name,     "--format=%F_%K|%T|%R", NULL};
    g_autofree char *listing = run(argv, error);
    return listing ? queue_parse(listing) : NULL;
}

static gboolean is_running(G_GNUC_UNUSED void *key, void *entry, G_GNUC_UNUSED void *data)
{
    return ((const QueueEntry *)entry)->state == QUEUE_RUNNING;
}

bool queue_cancel(const char *name, GError **error)
{
    /* A plain scancel signals every process at once, and a benchmark that dies before its explorer
     * has heard would be stored as a crash. So only the script is told, and passes it on. */
    g_free(run((const char *[]){"scancel", "--name", name, "--state=PENDING", NULL}, NULL));
    g_free(run((const char *[]){"scancel", "--name", name, "--state=RUNNING", "--batch",
                                "--signal=TERM", NULL},
               NULL));
    for (double end = clock_now_seconds() + HAND_BACK_SECONDS; clock_now_seconds() < end;) {
        g_autoptr(GHashTable) entries = queue_list(name, NULL);
        if (!entries || !g_hash_table_find(entries, is_running, NULL))
            break;
        g_usleep(CANCEL_POLL_US);
    }
    g_autofree char *answer = run((const char *[]){"scancel", "--name", name, NULL}, error);
    return answer != NULL;
}
