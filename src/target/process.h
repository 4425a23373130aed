/* What /proc and a program's file say about whether the agent can get in. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* The last number on a line of /proc/PID/status, such as "PPid"; -1 if there is none. */
gint64 process_status_number(pid_t pid, const char *field);
/* In a container a process knows itself by another id. */
pid_t process_own_pid(pid_t pid);
bool process_has_runtime(pid_t pid);
bool process_descends_from(pid_t pid, pid_t ancestor);
/* Its environment at its start. Empty if that cannot be read; g_strfreev it. */
char **process_environment(pid_t pid);
/* Empty if it has gone. */
char **process_arguments(pid_t pid);
/* Its arguments joined by spaces; "" if it has gone. The caller frees it. */
char *process_command_line(pid_t pid);

typedef enum {
    PROGRAM_OTHER,
    PROGRAM_DOTNET, /* dotnet, an application's own launcher, or a single-file application. */
    PROGRAM_NATIVE_AOT,
} ProgramKind;

ProgramKind program_recognise(const char *path);
/* Says why exec failed with this errno, and what to try. Returns false. */
bool program_explain_failure(const char *command, int number, GError **error);

/* Where a runtime with this environment puts its sockets. Borrowed. */
const char *environment_temporary_folder(char **environment);
/* Fails if the environment turns off the runtime's diagnostics, or the given part of them:
 * "Profiler" or "IPC". */
bool environment_check_diagnostics(char **environment, const char *part, GError **error);
/* Fails if it loads a profiler that is not ours. */
bool environment_check_profiler(char **environment, GError **error);
