/* These only explain a failure or foresee one. Whether the agent got in is known from its HELLO. */
#include "target/process.h"

#include "host/error.h"
#include "host/kernel_file.h"
#include "symbols/elf.h"
#include "wire/address.h"

#include <errno.h>
#include <string.h>

gint64 process_status_number(pid_t pid, const char *field)
{
    g_autofree char *status = kernel_file_read("/proc/%d/status", pid);
    g_autofree char *heading = g_strdup_printf("\n%s:\t", field);
    const char *start = status ? strstr(status, heading) : NULL;
    if (!start)
        return -1;
    g_autofree char *line = g_strndup(start, strcspn(start + 1, "\n") + 1);
    return g_ascii_strtoll(strrchr(line, '\t') + 1, NULL, 10);
}

pid_t process_own_pid(pid_t pid)
{
    gint64 own = process_status_number(pid, "NSpid");
    return own > 0 ? (pid_t)own : pid;
}

bool process_has_runtime(pid_t pid)
{
    g_autofree char *maps = kernel_file_read("/proc/%d/maps", pid);
    return maps && strstr(maps, "/libcoreclr.so");
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
    while (pid > 1 && pid != ancestor)
        pid = (pid_t)process_status_number(pid, "PPid");
    return pid > 1;
}

/* A file of strings that each end in a NUL. */
static char **process_read_list(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    g_autofree char *block = NULL;
    gsize size = 0;
    g_file_get_contents(path, &block, &size, NULL);
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    for (gsize at = 0; block && at < size; at += strlen(block + at) + 1)
        g_strv_builder_add(list, block + at);
    return g_strv_builder_end(list);
}

char **process_environment(pid_t pid)
{
    return process_read_list(pid, "environ");
}

char **process_arguments(pid_t pid)
{
    return process_read_list(pid, "cmdline");
}

char *process_command_line(pid_t pid)
{
    g_auto(GStrv) arguments = process_arguments(pid);
    return g_strjoinv(" ", arguments);
}

static bool file_mentions(GMappedFile *file, const char *text)
{
    gsize size = g_mapped_file_get_length(file);
    return size > 0 && memmem(g_mapped_file_get_contents(file), size, text, strlen(text));
}

ProgramKind program_recognise(const char *path)
{
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
    if (!file)
        return PROGRAM_OTHER;
    if (elf_has_section(path, "__managedcode"))
        return PROGRAM_NATIVE_AOT;
    return file_mentions(file, "hostfxr_main") || file_mentions(file, "DotNetRuntimeInfo")
               ? PROGRAM_DOTNET
               : PROGRAM_OTHER;
}

bool program_explain_failure(const char *command, int number, GError **error)
{
    const char *advice = "";
    if (g_str_has_suffix(command, ".dll"))
        advice = ". To run an assembly, put dotnet before it.";
    else if (number == ENOENT && !strchr(command, '/'))
        advice = ". It is not on PATH; for a file in this folder, put ./ before it.";
    return error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s: %s%s", command,
                     g_strerror(number), advice);
}

const char *environment_temporary_folder(char **environment)
{
    const char *folder = g_environ_getenv(environment, "TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* The runtime reads numbers as hexadecimal. */
static bool setting_is(char **environment, const char *name, bool on)
{
    const char *value = g_environ_getenv(environment, name);
    return value && g_ascii_isxdigit(*value) && (g_ascii_strtoull(value, NULL, 16) != 0) == on;
}

bool environment_check_diagnostics(char **environment, const char *part, GError **error)
{
    g_autofree char *suffix = g_strconcat("_", part, NULL);
    const char *const suffixes[] = {"", suffix};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *name = g_strconcat("DOTNET_EnableDiagnostics", suffixes[i], NULL);
        g_autofree char *old_name = g_strconcat("COMPlus_EnableDiagnostics", suffixes[i], NULL);
        const char *in_force = g_environ_getenv(environment, name) ? name : old_name;
        if (setting_is(environment, in_force, false))
            return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                             "%s=0 turns the runtime's diagnostics off, so jitscope's agent cannot "
                             "load. Start the program without that setting.",
                             in_force);
    }
    return true;
}

bool environment_check_profiler(char **environment, GError **error)
{
    static const char *const prefixes[] = {"CORECLR", "DOTNET"};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *enable = g_strconcat(prefixes[i], "_ENABLE_PROFILING", NULL);
        g_autofree char *name = g_strconcat(prefixes[i], "_PROFILER", NULL);
        const char *profiler = g_environ_getenv(environment, name);
        if (setting_is(environment, enable, true) && profiler && *profiler &&
            g_ascii_strcasecmp(profiler, AGENT_CLSID) != 0)
            return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                             "another profiler is already configured (%s=%s), and a .NET process "
                             "takes only one. Start the program with %s=0.",
                             name, profiler, enable);
    }
    return true;
}
