#include "run/built.h"

#include <signal.h>

#include "host/error.h"
#include "host/interrupt.h"
#include "host/string_list.h"
#include "target/process.h"
#include "target/sdk_role.h"
#include "target/target.h"
#include "wire/address.h"

enum {
    WAIT_MS = 100
};

static char **settings_added(pid_t pid)
{
    static const char *const ours[] = {"CORECLR_*PROFIL*", "DOTNET_RichDebugInfo=*",
                                       (CHANNEL_VARIABLE "=*"), "DOTNET_CLI_*", NULL};
    g_auto(GStrv) before = g_get_environ();
    g_auto(GStrv) after = process_environment(pid);
    g_autoptr(GStrvBuilder) added = g_strv_builder_new();
    for (char **setting = after; *setting; setting++)
        if (!g_strv_contains((const char *const *)before, *setting) &&
            !string_matches_any(*setting, ours))
            g_strv_builder_add(added, *setting);
    return g_strv_builder_end(added);
}

/* A test runner talks to the SDK, which must stay. */
static char **arguments_without_build(const char *const *argv, unsigned verb)
{
    bool builds = g_str_equal(argv[verb], "test") && !g_strv_contains(argv, "--no-build");
    for (unsigned i = verb; argv[i]; i++)
        builds &= !g_str_has_suffix(argv[i], ".dll");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (unsigned i = 0; argv[i]; i++) {
        g_strv_builder_add(words, argv[i]);
        if (builds && i >= verb && (!argv[i + 1] || g_str_equal(argv[i + 1], "--"))) {
            g_strv_builder_add(words, "--no-build");
            builds = false;
        }
    }
    return g_strv_builder_end(words);
}

/* A .NET process waits at its start until its HELLO is answered. 0 on an error. */
static pid_t program_await(Target *target, GError **error)
{
    for (TargetEvent event; target_next(target, WAIT_MS, &event) != TARGET_FINISHED;) {
        if (!interrupt_check(error))
            return 0;
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_HELLO)
            return event.pid;
    }
    g_autofree char *how = target_exit_describe(target_exit(target));
    g_autofree char *tail = target_output_tail(target);
    error_set(error, JITSCOPE_ERROR_FAILED, "the SDK %s, and started no program:\n%s", how, tail);
    return 0;
}

bool built_command_find(const char *const *argv, const char *directory, Progress *progress,
                        BuiltCommand *built, GError **error)
{
    unsigned at;
    SdkVerb verb = sdk_verb(argv, &at);
    if (verb != SDK_VERB_RUN && verb != SDK_VERB_TEST)
        return true;
    progress_note(progress, "Building once with dotnet %s.", argv[at]);
    g_autoptr(Target) target =
        target_launch(&(TargetOptions){.argv = argv, .directory = directory}, error);
    pid_t pid = target ? program_await(target, error) : 0;
    if (!pid)
        return false;
    if (verb == SDK_VERB_TEST) {
        *built = (BuiltCommand){arguments_without_build(argv, at), g_new0(char *, 1),
                                g_strdup(directory)};
    } else {
        g_autofree char *link = g_strdup_printf("/proc/%d/cwd", pid);
        *built = (BuiltCommand){process_arguments(pid), settings_added(pid),
                                g_file_read_link(link, NULL)};
    }
    kill(pid, SIGKILL);
    return true;
}
