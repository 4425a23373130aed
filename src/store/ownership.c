#include "store/ownership.h"

#include "host/error.h"
#include "host/kernel_file.h"

#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Past the bytes of all claims. Every writer shares a lock on it. */
#define WRITERS_BYTE ((off_t)1 << 32)

/* Whether FUSE and a virtual machine's shared folders pass locks on cannot be seen. */
static bool mount_keeps_locks_local(const struct mntent *mount)
{
    static const char *const options[] = {"nolock",     "local_lock=all", "local_lock=posix",
                                          "localflock", "nobrl",          "localflocks"};
    static const char *const types[] = {"fuse", "9p", "vboxsf", "virtiofs", "afs"};
    bool local = false;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        local |= hasmntopt(mount, options[i]) != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        local |= g_str_has_prefix(mount->mnt_type, types[i]);
    return local;
}

/* The deepest mount above a folder holds it, and of two at one place the later. */
bool ownership_is_needed(const char *mounts, const char *folder)
{
    FILE *table = setmntent(mounts, "re");
    if (!table)
        return false;
    g_autofree char *inside = g_strconcat(folder, "/", NULL);
    bool needed = false;
    size_t longest = 0;
    for (const struct mntent *mount; (mount = getmntent(table));) {
        g_autofree char *top = g_build_path("/", mount->mnt_dir, "/", NULL);
        if (g_str_has_prefix(inside, top) && strlen(top) >= longest) {
            longest = strlen(top);
            needed = mount_keeps_locks_local(mount);
        }
    }
    endmntent(table);
    return needed;
}

static bool writers_lock(int claims, int command, short type)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = WRITERS_BYTE, .l_len = 1};
    return fcntl(claims, command, &lock) == 0;
}

/* "HOST BOOT". The name outlasts a restart, and containers with other names share the boot. */
static char *machine_describe(void)
{
    g_autofree char *boot = kernel_file_read("/proc/sys/kernel/random/boot_id");
    return g_strjoin(" ", g_get_host_name(), boot, NULL);
}

static bool machines_are_one(const char *a, const char *b)
{
    g_auto(GStrv) first = g_strsplit(a, " ", 2);
    g_auto(GStrv) second = g_strsplit(b, " ", 2);
    return g_str_equal(first[0], second[0]) || (first[1] && g_strcmp0(first[1], second[1]) == 0);
}

bool ownership_take(const char *folder, int claims, bool needed, GError **error)
{
    g_autofree char *link = g_build_filename(folder, OWNER_NAME, NULL);
    g_autofree char *machine = machine_describe();
    writers_lock(claims, F_OFD_SETLKW, F_RDLCK);
    if (needed && symlink(machine, link) == 0)
        return true;
    g_autofree char *owner = g_file_read_link(link, NULL);
    return !owner || machines_are_one(owner, machine) ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "the machine %.*s is writing the store in %s, whose file system does not "
                     "share locks. Use another --store and merge later, or remove %s if nothing "
                     "runs there any more.",
                     (int)strcspn(owner, " "), owner, folder, link);
}

void ownership_leave(const char *folder, int claims)
{
    g_autofree char *link = g_build_filename(folder, OWNER_NAME, NULL);
    g_autofree char *machine = machine_describe();
    writers_lock(claims, F_OFD_SETLK, F_UNLCK);
    g_autofree char *owner = g_file_read_link(link, NULL);
    if (owner && machines_are_one(owner, machine) && writers_lock(claims, F_OFD_SETLK, F_WRLCK))
        unlink(link);
}
