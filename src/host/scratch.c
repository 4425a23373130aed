#include "host/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/error.h"

#define PREFIX "jitscope-scratch-"

struct Scratch {
    char *path;
    int lock;
};

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *walk)
{
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum {
        OPEN_FOLDERS = 16
    };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* Returns the descriptor that holds the lock, or -1 if the folder is taken, gone or not ours. */
static int lock_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 &&
                   status.st_nlink > 0 && status.st_uid == geteuid()))
        return fd;
    close(fd);
    return -1;
}

static void sweep(void)
{
    g_autoptr(GDir) folder = g_dir_open(g_get_tmp_dir(), 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!g_str_has_prefix(name, PREFIX))
            continue;
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), name, NULL);
        int lock = lock_folder(path);
        if (lock >= 0) {
            folder_remove(path);
            close(lock);
        }
    }
}

Scratch *scratch_new(GError **error)
{
    sweep();
    /* Another run's sweep can take a folder between its making and its locking. */
    for (int attempt = 0; attempt < 10; attempt++) {
        g_autofree char *relative = g_build_filename(g_get_tmp_dir(), PREFIX "XXXXXX", NULL);
        g_autofree char *path = g_canonicalize_filename(relative, NULL);
        if (!g_mkdtemp(path))
            break;
        Scratch scratch = {.lock = lock_folder(path)};
        if (scratch.lock >= 0) {
            scratch.path = g_steal_pointer(&path);
            return g_memdup2(&scratch, sizeof scratch);
        }
    }
    error_set_errno(error, "cannot make a temporary folder in %s (TMPDIR chooses another place)",
                    g_get_tmp_dir());
    return NULL;
}

const char *scratch_path(const Scratch *scratch)
{
    return scratch->path;
}

char *scratch_file(const Scratch *scratch, const char *name)
{
    return g_build_filename(scratch->path, name, NULL);
}

void scratch_free(Scratch *scratch)
{
    if (!scratch)
        return;
    folder_remove(scratch->path);
    close(scratch->lock);
    g_free(scratch->path);
    g_free(scratch);
}
