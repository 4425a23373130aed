#include "watch/ward.h"

#include "host/error.h"
#include "host/kernel_file.h"
#include "record/procfs.h"
#include "target/process.h"
#include "target/sdk_role.h"
#include "wire/address.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* False if it has ended. The fields after the name are counted from 3: see proc_pid_stat(5). */
static bool start_read(pid_t pid, guint64 *ticks)
{
    enum {
        STATE = 3 - 3,
        START = 22 - 3
    };
    g_autofree char *stat = kernel_file_read("/proc/%d/stat", pid);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + strlen(") ") : "", " ", START + 2);
    if (g_strv_length(fields) <= START || strchr("ZX", *fields[STATE]))
        return false;
    *ticks = g_ascii_strtoull(fields[START], NULL, 10);
    return true;
}

bool ward_find(Ward *ward, pid_t pid, GError **error)
{
    ward->pid = pid;
    return start_read(pid, &ward->start_ticks) ||
           error_set(error, JITSCOPE_ERROR_FAILED, "there is no process %d", pid);
}

/* The runtime starts this thread when it is nearly up, in a single-file program too. */
static bool process_runs_dotnet(pid_t pid)
{
    g_autoptr(GArray) threads = procfs_threads(pid);
    for (guint i = 0; i < threads->len; i++) {
        g_autofree char *name =
            kernel_file_read("/proc/%d/task/%d/comm", pid, g_array_index(threads, pid_t, i));
        if (name && g_str_equal(name, ".NET Finalizer"))
            return true;
    }
    return false;
}

bool ward_find_program(Ward *ward, const Ward *launcher)
{
    g_autoptr(GArray) family = procfs_family(launcher->pid);
    for (guint i = 0; i < family->len; i++) {
        pid_t pid = g_array_index(family, pid_t, i);
        if (process_runs_dotnet(pid) && !sdk_process_builds(pid, launcher->pid) &&
            ward_find(ward, pid, NULL))
            return true;
    }
    return false;
}

bool ward_reserve(Ward *ward, GError **error)
{
    char name[SOCKET_NAME_SIZE];
    g_snprintf(name, sizeof name, "jitscope-watch-%" G_GUINT64_FORMAT "-%d", ward->start_ticks,
               process_own_pid(ward->pid));
    ward->reservation = socket_listen(name);
    if (ward->reservation < 0 && errno == EADDRINUSE)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "process %d is being watched already. `ss -xlp` names the holder of @%s.",
                         ward->pid, name);
    return ward->reservation >= 0 || error_set_errno(error, "cannot open a socket");
}

void ward_clear(Ward *ward)
{
    if (ward->reservation >= 0)
        close(ward->reservation);
}

bool ward_lives(const Ward *ward)
{
    guint64 ticks;
    return start_read(ward->pid, &ticks) && ticks == ward->start_ticks;
}

bool ward_is_starting(const Ward *ward)
{
    g_autofree char *executable = g_strdup_printf("/proc/%d/exe", ward->pid);
    return !process_runs_dotnet(ward->pid) && program_recognise(executable) == PROGRAM_DOTNET;
}

double ward_age(const Ward *ward)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9 -
           (double)ward->start_ticks / (double)sysconf(_SC_CLK_TCK);
}
