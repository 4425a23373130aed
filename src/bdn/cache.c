#include "bdn/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bdn/manifest.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "host/order.h"
#include "host/paths.h"
#include "host/scratch.h"

/* Each is as large as its suite's output folder, and takes seconds to make again. */
#define SUITES_KEPT 6
#define LOCK_SUFFIX ".lock"
#define RETRY_US 50000

struct Lease {
    char *folder;
    int lock;
};

static bool lock_try(int fd, int operation)
{
    return flock(fd, operation | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

bool lock_wait(int fd, int operation, GError **error)
{
    while (!lock_try(fd, operation)) {
        if (!interrupt_check(error))
            return false;
        g_usleep(RETRY_US);
    }
    return true;
}

/* Lock files are never removed, since two runs could then lock different files of one name. */
static int open_lock(const char *folder)
{
    g_autofree char *path = g_strconcat(folder, LOCK_SUFFIX, NULL);
    return open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static bool is_complete(const char *folder)
{
    return path_exists(folder, "/" BDN_MANIFEST_FILE);
}

typedef struct {
    char *folder;
    time_t used;
} Entry;

static void entry_clear(void *entry)
{
    g_free(((Entry *)entry)->folder);
}

ORDER_FALLING(newest_first, Entry, it->used);

static GArray *list_entries(const char *cache)
{
    GArray *entries = g_array_new(false, false, sizeof(Entry));
    g_array_set_clear_func(entries, entry_clear);
    g_autoptr(GDir) listing = g_dir_open(cache, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *folder = g_build_filename(cache, name, NULL);
        g_autofree char *lock = g_strconcat(folder, LOCK_SUFFIX, NULL);
        struct stat status;
        if (stat(lock, &status) == 0) {
            Entry entry = {g_steal_pointer(&folder), status.st_mtime};
            g_array_append_val(entries, entry);
        }
    }
    g_array_sort(entries, newest_first);
    return entries;
}

static void evict(const char *cache)
{
    g_autoptr(GArray) entries = list_entries(cache);
    for (guint i = 0; i < entries->len; i++) {
        const char *folder = g_array_index(entries, Entry, i).folder;
        if (i < SUITES_KEPT && is_complete(folder))
            continue;
        int lock = open_lock(folder);
        if (flock(lock, LOCK_EX | LOCK_NB) == 0 && (i >= SUITES_KEPT || !is_complete(folder))) {
            g_autofree char *manifest = g_build_filename(folder, BDN_MANIFEST_FILE, NULL);
            unlink(manifest);
            folder_remove(folder);
        }
        close(lock);
    }
}

static bool fill_folder(const char *folder, LeaseFill fill, void *data, GError **error)
{
    folder_remove(folder);
    if (mkdir(folder, 0700) != 0)
        return error_set_errno(error, "cannot make %s", folder);
    if (fill(folder, data, error))
        return true;
    folder_remove(folder);
    return false;
}

Lease *lease_take(const char *cache, const char *name, LeaseFill fill, void *data, GError **error)
{
    g_autofree char *own = g_build_filename(g_get_user_cache_dir(), "jitscope", "suites", NULL);
    g_autofree char *absolute = g_canonicalize_filename(cache ? cache : own, NULL);
    g_autoptr(Lease) lease = g_rc_box_new0(Lease);
    lease->folder = g_build_filename(absolute, name, NULL);
    lease->lock = g_mkdir_with_parents(absolute, 0700) == 0 ? open_lock(lease->folder) : -1;
    if (lease->lock < 0) {
        error_set_errno(error, "cannot keep the built suite in %s%s", absolute,
                        cache ? "" : " (XDG_CACHE_HOME chooses another place)");
        return NULL;
    }
    futimens(lease->lock, NULL);

    /* Waiting for the lock alone could mean waiting for the whole of another run, which may have
     * filled the folder meanwhile and now shares it. */
    while (lock_wait(lease->lock, LOCK_SH, error)) {
        if (is_complete(lease->folder))
            return g_steal_pointer(&lease);
        flock(lease->lock, LOCK_UN);
        if (!lock_try(lease->lock, LOCK_EX)) {
            g_usleep((gulong)g_random_int_range(1, RETRY_US));
            continue;
        }
        evict(absolute);
        if (!is_complete(lease->folder) && !fill_folder(lease->folder, fill, data, error))
            return NULL;
    }
    return NULL;
}

const char *lease_folder(const Lease *lease)
{
    return lease->folder;
}

Lease *lease_share(Lease *lease)
{
    return lease ? g_rc_box_acquire(lease) : NULL;
}

static void lease_clear(void *data)
{
    Lease *lease = data;
    if (lease->lock >= 0)
        close(lease->lock);
    g_free(lease->folder);
}

void lease_release(Lease *lease)
{
    if (lease)
        g_rc_box_release_full(lease, lease_clear);
}
