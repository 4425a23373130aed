#include "cluster/slurm_spool.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "cluster/slurm_queue.h"
#include "explore/merge.h"
#include "host/embedded.h"
#include "host/error.h"
#include "host/paths.h"
#include "host/scratch.h"

#define NAME_PREFIX "jitscope-"
#define LOG_BYTES_SHOWN 1500

struct Spool {
    Store *store;
    char *folder;
    int lock;
};

static Spool *spool_at(Store *store, const char *parent, const char *name)
{
    Spool spool = {store, g_build_filename(parent, name, NULL), -1};
    return g_memdup2(&spool, sizeof spool);
}

/* A file rather than the folder, since NFS locks only what is open for writing. */
static int open_lock(const char *folder, const char *name, int flags)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return open(path, O_RDWR | O_CLOEXEC | flags, 0600);
}

static bool close_abandoned(Store *store, const char *parent, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autoptr(Spool) spool = spool_at(store, parent, name);
        spool->lock = open_lock(spool->folder, "lock", 0);
        if (g_str_has_prefix(name, NAME_PREFIX) && flock(spool->lock, LOCK_EX | LOCK_NB) == 0 &&
            !spool_close(spool, error))
            return false;
    }
    return true;
}

/* The lock gets its name once it is held, so that no other run takes the folder for abandoned. */
static bool take_folder(Spool *spool)
{
    g_autofree char *unheld = g_build_filename(spool->folder, "new-lock", NULL);
    g_autofree char *held = g_build_filename(spool->folder, "lock", NULL);
    if (g_mkdir_with_parents(spool->folder, 0700) != 0)
        return false;
    spool->lock = open_lock(spool->folder, "new-lock", O_CREAT);
    flock(spool->lock, LOCK_EX | LOCK_NB);
    return spool->lock >= 0 && rename(unheld, held) == 0;
}

Spool *spool_new(Store *store, GError **error)
{
    g_autofree char *relative = g_build_filename(store_folder(store), "slurm", NULL);
    g_autofree char *parent = g_canonicalize_filename(relative, NULL);
    if (!close_abandoned(store, parent, error))
        return NULL;

    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strdup_printf(NAME_PREFIX "%.13s", unique);
    g_autoptr(Spool) spool = spool_at(store, parent, name);
    if (!take_folder(spool)) {
        error_set_errno(error, "cannot make %s", spool->folder);
        return NULL;
    }
    g_autofree char *script = spool_script(spool);
    return g_file_set_contents(script, embedded_text("data/slurm-task.sh"), -1, error)
               ? g_steal_pointer(&spool)
               : NULL;
}

static bool merge_array(Spool *spool, const char *array, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(array, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *task = g_build_filename(array, name, NULL);
        int status;
        if (spool_task_ended(task, &status) &&
            !spool_task_merge(spool, task, &(MergeCounts){0}, error))
            return false;
    }
    return true;
}

bool spool_close(Spool *spool, GError **error)
{
    g_autoptr(GError) uncancelled = NULL;
    queue_cancel(spool_name(spool), &uncancelled);
    g_autoptr(GDir) listing = g_dir_open(spool->folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *array = g_build_filename(spool->folder, name, NULL);
        if (!merge_array(spool, array, error))
            return false;
    }
    if (uncancelled)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "jobs may still be running; end them with `scancel --name %s`. %s",
                         spool_name(spool), uncancelled->message);
    folder_remove(spool->folder);
    return true;
}

void spool_free(Spool *spool)
{
    if (!spool)
        return;
    if (spool->lock >= 0)
        close(spool->lock);
    g_free(spool->folder);
    g_free(spool);
}

const char *spool_name(const Spool *spool)
{
    return strrchr(spool->folder, '/') + 1;
}

char *spool_script(const Spool *spool)
{
    return g_build_filename(spool->folder, "task.sh", NULL);
}

char *spool_array_folder(const Spool *spool, guint array)
{
    return g_strdup_printf("%s/%u", spool->folder, array);
}

bool spool_task_prepare(Spool *spool, const char *folder, const char *shard, const char *seed_key,
                        GError **error)
{
    g_autofree char *line = g_strconcat(shard, "\n", NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return error_set_errno(error, "cannot make %s", folder);
    if (!folder_write(folder, "shard", line, error))
        return false;
    if (!seed_key)
        return true;
    g_autofree char *seed_path = g_build_filename(folder, "seed", NULL);
    g_autoptr(Store) seed = store_open(seed_path, STORE_WRITE, error);
    return seed &&
           explorations_merge(seed, store_folder(spool->store), seed_key, &(MergeCounts){0}, error);
}

bool spool_task_ended(const char *folder, int *status)
{
    g_autofree char *text = folder_read(folder, "result/status", NULL, NULL);
    if (!text)
        return false;
    *status = (int)g_ascii_strtoll(text, NULL, 10);
    return true;
}

bool spool_task_merge(Spool *spool, const char *folder, MergeCounts *counts, GError **error)
{
    g_autofree char *result = g_build_filename(folder, "result", NULL);
    g_autoptr(Store) handed_back = store_open(result, STORE_READ, NULL);
    /* A task that failed at its start has no store, and its log says why. */
    if (handed_back && !explorations_merge(spool->store, result, NULL, counts, error))
        return false;
    g_clear_pointer(&handed_back, store_close);
    folder_remove(result);
    return true;
}

char *spool_task_log(const char *folder)
{
    gsize size;
    g_autofree char *text = folder_read(folder, "log", &size, NULL);
    if (!text)
        return NULL;
    return g_strchomp(g_utf8_make_valid(text + size - MIN(size, LOG_BYTES_SHOWN), -1));
}
