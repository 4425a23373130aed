#include "target/sdk_role.h"

#include "host/string_list.h"
#include "target/process.h"

SdkVerb sdk_verb(const char *const *argv, unsigned *at)
{
    static const char *const hosts[] = {"dotnet", "*/dotnet", NULL};
    if (!argv[0] || !string_matches_any(argv[0], hosts))
        return SDK_VERB_OTHER;
    unsigned i = 1;
    while (argv[i] && g_strv_contains((const char *[]){"-d", "--diagnostics", NULL}, argv[i]))
        i++;
    const char *verb = argv[i] ? argv[i] : "";
    if (at)
        *at = i;
    if (g_str_equal(verb, "run") || g_str_has_suffix(verb, ".cs"))
        return SDK_VERB_RUN;
    if (g_str_equal(verb, "test") || g_str_equal(verb, "vstest"))
        return SDK_VERB_TEST;
    return g_str_equal(verb, "watch") ? SDK_VERB_WATCH : SDK_VERB_OTHER;
}

static bool arguments_match(char **argv, const char *const *patterns)
{
    for (; *argv; argv++)
        if (string_matches_any(*argv, patterns))
            return true;
    return false;
}

static char *output_of(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/1", pid);
    return g_file_read_link(path, NULL);
}

/* A build reads the output of each tool that it runs, but `dotnet run` hands its own to the
 * program. A test runner is known by how VSTest or Microsoft.Testing.Platform starts it. */
static bool is_program(pid_t pid, char **argv, pid_t parent)
{
    static const char *const runners[] = {"*/testhost.dll", "dotnettestcli",
                                          "--internal-msbuild-node", NULL};
    static const char *const tools[] = {"*/sdk/*/*.dll", "*/sdk/*/Roslyn/*", "*/sdk/*/MSBuild",
                                        NULL};
    if (arguments_match(argv, runners))
        return true;
    g_auto(GStrv) above = process_arguments(parent);
    if (sdk_verb((const char *const *)above, NULL) != SDK_VERB_RUN || arguments_match(argv, tools))
        return false;
    g_autofree char *own = output_of(pid);
    g_autofree char *parents = output_of(parent);
    return g_strcmp0(own, parents) == 0;
}

bool sdk_process_builds(pid_t pid, pid_t root)
{
    for (pid_t parent; pid > 1; pid = parent) {
        g_auto(GStrv) argv = process_arguments(pid);
        parent = (pid_t)process_status_number(pid, "PPid");
        if (sdk_verb((const char *const *)argv, NULL) != SDK_VERB_OTHER)
            return true;
        if (pid == root || is_program(pid, argv, parent))
            break;
    }
    return false;
}
