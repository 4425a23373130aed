#include "watch/escort.h"

#include "host/error.h"
#include "target/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* In a session of its own it gets none of the terminal's signals, which the program may outlive.
 * It must not hold the program's input or sockets open. */
static void watcher_detach(int output)
{
    setsid();
    dup2(output, STDOUT_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    g_autoptr(GDir) open_ones = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; open_ones && (name = g_dir_read_name(open_ones));) {
        int fd = (int)g_ascii_strtoll(name, NULL, 10);
        /* The folder's own closes on exec, unlike all that were inherited. */
        if (fd > STDERR_FILENO && !(fcntl(fd, F_GETFD) & FD_CLOEXEC))
            close(fd);
    }
}

static bool program_check(const char *name, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *path = g_find_program_in_path(name);
    if (path && program_recognise(path) == PROGRAM_NATIVE_AOT)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "%s is a NativeAOT program, which has no JIT", name);
    return environment_check_profiler(environment, error) &&
           environment_check_diagnostics(environment, "Profiler", error) &&
           environment_check_diagnostics(environment, "IPC", error);
}

bool escort_start(char **program, int output, bool diverts, pid_t *pid, GError **error)
{
    if (!program_check(program[0], error))
        return false;
    *pid = getpid();
    pid_t go_between = fork();
    if (go_between == 0) {
        pid_t watcher = fork();
        if (watcher != 0)
            _exit(watcher < 0 ? errno : 0);
        watcher_detach(output);
        return true;
    }
    int status = 0;
    if (go_between > 0 && waitpid(go_between, &status, 0) > 0 && status != 0)
        errno = WEXITSTATUS(status);
    if (go_between < 0 || status != 0)
        return error_set_errno(error, "cannot start the watcher");
    if (diverts)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(program[0], program);
    return program_explain_failure(program[0], errno, error);
}
