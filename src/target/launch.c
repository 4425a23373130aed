/* Launching: the environment that brings the agent in, the socket that it calls, and the pipes.
 * Children inherit the environment, so every .NET process of the command calls in turn. */
#include "target/target.h"
#include "target/target_private.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/paths.h"
#include "target/process.h"
#include "target/sdk_role.h"
#include "wire/address.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PIPE_BYTES = 1 << 20
}; /* A program that prints fast is not slowed while we are busy. */

char **target_standalone_environment(GError **error)
{
    g_autofree char *agent = paths_support_file(AGENT_FILE, error);
    if (!agent)
        return NULL;
    g_autofree char *path = g_strconcat("CORECLR_PROFILER_PATH=", agent, NULL);
    char *settings[] = {"CORECLR_ENABLE_PROFILING=1", "CORECLR_PROFILER=" AGENT_CLSID, path, NULL};
    return g_strdupv(settings);
}

static void environment_change(char ***environment, const char *const *changes)
{
    for (; changes && *changes; changes++) {
        const char *equals = strchrnul(*changes, '=');
        g_autofree char *name = g_strndup(*changes, (gsize)(equals - *changes));
        *environment = *equals ? g_environ_setenv(*environment, name, equals + 1, true)
                               : g_environ_unsetenv(*environment, name);
    }
}

bool target_admit_agent(char ***environment, GError **error)
{
    /* A profiler's path for one CPU, or under the newer prefix, would win over ours. */
    static const char *const rivals[] = {
        "CORECLR_PROFILER_PATH_64",   "CORECLR_PROFILER_PATH_ARM64",
        "DOTNET_ENABLE_PROFILING",    "DOTNET_PROFILER",
        "DOTNET_PROFILER_PATH",       "DOTNET_PROFILER_PATH_64",
        "DOTNET_PROFILER_PATH_ARM64", NULL,
    };
    if (!environment_check_profiler(*environment, error) ||
        !environment_check_diagnostics(*environment, "Profiler", error))
        return false;
    g_auto(GStrv) settings = target_standalone_environment(error);
    environment_change(environment, (const char *const *)settings);
    environment_change(environment, rivals);
    return settings != NULL;
}

static bool agent_invite(Target *target, char ***environment, GError **error)
{
    if (!target_admit_agent(environment, error))
        return false;
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *name = g_strconcat("jitscope-", unique, NULL);
    target->listener = socket_listen(name);
    if (target->listener < 0)
        return error_set_errno(error, "cannot open a socket for the agent");
    target_poll_descriptor(target, target->listener);
    *environment = g_environ_setenv(*environment, "DOTNET_RichDebugInfo", "1", true);
    *environment = g_environ_setenv(*environment, CHANNEL_VARIABLE, name, true);
    return true;
}

/* Returns the program's end, or -1. */
static int stream_open(Target *target, int which)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    if (which == STREAM_OUTPUT)
        fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
    target->streams[which] = (Source){.fd = ends[0]};
    target_poll_descriptor(target, ends[0]);
    return ends[1];
}

static bool program_start(Target *target, const TargetOptions *options, char **environment,
                          GError **error)
{
    KeeperPlan plan = {options->argv, environment, options->directory, -1, -1, options->timeout_s};
    if (options->accesses.notice)
        plan.accesses = target->accesses = access_watch_new(options->accesses);
    bool started = options->streams == STREAMS_INHERITED ||
                   ((plan.output = stream_open(target, STREAM_OUTPUT)) >= 0 &&
                    (plan.errors = stream_open(target, STREAM_ERRORS)) >= 0) ||
                   error_set_errno(error, "cannot open a pipe for %s", target->command);
    started = started && keeper_start(&target->keeper, &plan, error);
    if (plan.output >= 0)
        close(plan.output);
    if (plan.errors >= 0)
        close(plan.errors);
    target->pid = target->keeper.program;
    target->is_held = started;
    return started;
}

Target *target_launch(const TargetOptions *options, GError **error)
{
    if (options->directory && !g_file_test(options->directory, G_FILE_TEST_IS_DIR)) {
        error_set(error, JITSCOPE_ERROR_FAILED, "cannot run %s in %s: there is no such folder",
                  options->argv[0], options->directory);
        return NULL;
    }
    g_autoptr(Target) target = target_new(options->watch, error);
    if (!target)
        return NULL;
    target->command = g_strdup(options->argv[0]);
    target->echo = options->echo;
    target->builds = !options->without_agent && sdk_verb(options->argv, NULL) != SDK_VERB_OTHER;
    g_auto(GStrv) environment = g_get_environ();
    environment_change(&environment, options->environment);
    if ((!options->without_agent && !agent_invite(target, &environment, error)) ||
        !program_start(target, options, environment, error) ||
        (!options->hold && !target_release(target, error)))
        return NULL;
    return g_steal_pointer(&target);
}

bool target_release(Target *target, GError **error)
{
    if (!target->is_held)
        return true;
    target->is_held = false;
    int cause = keeper_release(&target->keeper);
    target_poll_descriptor(target, target->keeper.socket);
    return cause == 0 || program_explain_failure(target->command, cause, error);
}

char *target_exit_describe(const TargetExit *exit)
{
    if (exit->timed_out)
        return g_strdup_printf("timed out after %" G_GUINT64_FORMAT " s",
                               (exit->end_ns - exit->start_ns + NS_PER_SECOND / 2) / NS_PER_SECOND);
    if (!exit->signal)
        return g_strdup_printf("exited with status %d", exit->status);
    const char *name = sigabbrev_np(exit->signal);
    return name ? g_strdup_printf("was killed by SIG%s", name)
                : g_strdup_printf("was killed by signal %d", exit->signal);
}

bool target_is_building(const Target *target)
{
    return target->builds && !target->heard_hello;
}

bool target_check_agent(const Target *target, GError **error)
{
    if (target->heard_hello || !target->command)
        return true;
    if (target->heard_other_version)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "the agent that %s loaded is from another version of jitscope. Install "
                         "jitscope and " AGENT_FILE " together.",
                         target->command);
    if (target->builds)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "the SDK started no program. Check that the project builds, and targets "
                         ".NET 8 or later.");
    g_autofree char *path = g_find_program_in_path(target->command);
    switch (program_recognise(path)) {
    case PROGRAM_NATIVE_AOT:
        return error_set(
            error, JITSCOPE_ERROR_UNAVAILABLE,
            "%s is a NativeAOT program, which has no JIT. Build it without PublishAot.",
            target->command);
    case PROGRAM_DOTNET:
        return error_set(
            error, JITSCOPE_ERROR_UNAVAILABLE,
            "%s did not load jitscope's agent. Check that it runs by itself, on .NET 8 "
            "or later with glibc, and that its runtimeconfig.json leaves diagnostics on.",
            target->command);
    default:
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "%s is not a .NET program, and started none that loaded jitscope's agent. "
                         "If it is a wrapper, it must pass its environment on.",
                         target->command);
    }
}
