/* Only the suite's own Main knows its benchmarks, since its configuration is code. So it runs as it
 * always does, and believes that it builds and starts them. */
#include "bdn/generate.h"

#include <string.h>
#include <unistd.h>

#include "bdn/source.h"
#include "host/embedded.h"
#include "host/error.h"
#include "host/paths.h"

#define MAIN_PROGRAM "jitscope-main"
#define REFERENCES_LINE "Property TRUSTED_PLATFORM_ASSEMBLIES = "
/* The stand-in prints no iterations, so these come from a job that runs inside Main's process. */
#define ANY_ITERATION "^(Overhead|Workload)(Jitting|Pilot|Warmup|Actual) +[0-9]+: "
#define SECOND_ITERATION "^Workload(Warmup|Actual) +2: "

static bool write_file(const char *folder, const char *name, const char *text, int mode,
                       GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, mode, error);
}

/* BenchmarkDotNet wants a project named after each benchmark's assembly, below the nearest
 * solution. It only reads them, so empty ones do, and a suite needs no source. */
static bool write_empty_projects(const Generation *generation, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(generation->folder, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(name, ".dll"))
            continue;
        g_autofree char *project =
            g_strdup_printf("%.*s.csproj", (int)(strlen(name) - strlen(".dll")), name);
        if (!write_file(generation->notes, project, SDK_EMPTY_PROJECT, 0600, error))
            return false;
    }
    return write_file(generation->folder, "jitscope.sln", "", 0600, error);
}

/* Main runs from an executable of its own, because .NET looks for `dotnet` beside the running
 * executable before it looks in PATH. */
static bool set_stage(const Generation *generation, GError **error)
{
    g_autofree char *assembly = g_strconcat(generation->stem, ".dll", NULL);
    return write_file(generation->notes, "dotnet", embedded_text("data/bdn-dotnet.sh"), 0700,
                      error) &&
           write_empty_projects(generation, error) &&
           sdk_write_apphost(generation->sdk, generation->folder, MAIN_PROGRAM, assembly, error);
}

static void add_joined(GStrvBuilder *words, const char *first, const char *second,
                       const char *third)
{
    g_autofree char *word = g_strconcat(first, second, third, NULL);
    g_strv_builder_add(words, word);
}

static char **main_arguments(const Generation *generation, bool hurried)
{
    const BdnRequest *request = generation->request;
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    add_joined(argv, generation->folder, "/", MAIN_PROGRAM);
    if (request->arguments)
        g_strv_builder_addv(argv, (const char **)request->arguments);
    g_strv_builder_add(argv, "--filter");
    g_strv_builder_addv(argv, request->filters ? (const char **)request->filters
                                               : (const char *[]){"*", NULL});
    if (hurried)
        g_strv_builder_add_many(argv, "--warmupCount", "0", "--iterationCount", "1",
                                "--iterationTime", "1", NULL);
    g_strv_builder_add(argv, "--artifacts");
    add_joined(argv, generation->notes, "/", "artifacts");
    return g_strv_builder_end(argv);
}

static char **main_environment(const Generation *generation)
{
    const char *notes = generation->notes;
    const char *inherited = g_getenv("PATH");
    g_autofree char *path = g_strconcat(notes, ":", inherited, NULL);
    g_autofree char *trace = g_build_filename(notes, "trace", NULL);
    const char *const changes[][2] = {
        {"PATH", path},
        {"JITSCOPE_NOTES", notes},
        {"JITSCOPE_DOTNET", generation->sdk->dotnet},
        {"DOTNET_ROOT", generation->sdk->runtime_root},
        {"COREHOST_TRACE", "1"},
        {"COREHOST_TRACEFILE", trace},
        {"COREHOST_TRACE_VERBOSITY", "4"},
        {"DOTNET_HOST_TRACE", "1"},
        {"DOTNET_HOST_TRACEFILE", trace},
        {"DOTNET_HOST_TRACE_VERBOSITY", "4"},
    };
    char **environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        environment = g_environ_setenv(environment, changes[i][0], changes[i][1], true);
    return environment;
}

/* The host's trace gives the list that it gave the runtime, with every framework, package and
 * platform-specific assembly resolved. */
static char **read_references(const char *notes, GError **error)
{
    g_autofree char *trace = folder_read(notes, "trace", NULL, error);
    if (!trace)
        return NULL;
    char *list = strstr(trace, REFERENCES_LINE);
    if (!list) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "the .NET host did not say which assemblies the suite uses");
        return NULL;
    }
    *strchrnul(list, '\n') = '\0';
    return g_strsplit(list + strlen(REFERENCES_LINE), ":", -1);
}

static bool explain_nothing(const BdnRequest *request, const ToolResult *result, GError **error)
{
    if (request->filters && strstr(result->out, "To print all available benchmarks"))
        return bdn_fail_no_match(request, error);
    if (strstr(result->out, "non-optimized"))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the suite, or an assembly that it uses, is a Debug build, which the JIT "
                         "does not optimise. Build it with -c Release:\n%s",
                         result->cause);
    if (strstr(result->out, "You should select the target benchmark"))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the suite asks which benchmarks to run. Its Main must pass its "
                         "arguments on, as in BenchmarkSwitcher.FromAssembly(...).Run(args)");
    const char *unbuilt = strstr(result->out, "// Build E");
    if (unbuilt)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "BenchmarkDotNet could not generate the suite's program:\n%.600s",
                         unbuilt);
    /* BenchmarkDotNet follows its complaint about an argument with pages of help. */
    const char *complaint = strstr(result->out, "ERROR(S):");
    const char *end = complaint ? strstr(complaint, "USAGE:") : NULL;
    if (end)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the suite refused its arguments; check --bdn-arg:\n%.*s",
                         (int)(end - complaint - 1), complaint);
    return error_set(error, JITSCOPE_ERROR_FAILED,
                     "the suite's Main started no benchmark. Its output ended with:\n%s",
                     result->cause);
}

/* `stopped` says that an in-process job ran: at all, or for long although it was hurried. */
static bool run_main(const Generation *generation, char **environment, bool hurried,
                     ToolResult *result, bool *stopped, GError **error)
{
    g_autofree char *launches = g_build_filename(generation->notes, "launches", NULL);
    g_auto(GStrv) argv = main_arguments(generation, hurried);
    g_autoptr(GRegex) stop_at = g_regex_new(hurried ? SECOND_ITERATION : ANY_ITERATION,
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    unlink(launches);
    tool_result_clear(result);
    TargetOptions run = {.argv = (const char *const *)argv,
                         .environment = (const char *const *)environment,
                         .directory = generation->folder,
                         .accesses = inputs_listener(generation->inputs, false)};
    bool ran = tool_run(run, stop_at, result, error);
    if (inputs_take_hindrance(generation->inputs, error))
        return run_main(generation, environment, hurried, result, stopped, error);
    if (!ran)
        return false;
    *stopped = g_regex_match(stop_at, result->out, 0, NULL);
    return true;
}

static bool fail_in_process(GError **error)
{
    return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "the suite runs its benchmarks inside its own process, where they cannot be "
                     "started one by one. Remove its InProcess job");
}

bool bdn_discover(const Generation *generation, Discovery *discovery, GError **error)
{
    g_auto(GStrv) environment = main_environment(generation);
    g_auto(ToolResult) result = {0};
    bool in_process, unhurried = false;
    /* Hurrying is not the first try, because it merges a suite's default job into its others. */
    if (!set_stage(generation, error) ||
        !run_main(generation, environment, false, &result, &in_process, error) ||
        (in_process && !run_main(generation, environment, true, &result, &unhurried, error)))
        return false;
    if (unhurried)
        return fail_in_process(error);

    g_autofree char *artifacts = g_build_filename(generation->notes, "artifacts", NULL);
    gsize size;
    g_autofree char *notes = folder_read(generation->notes, "launches", &size, NULL);
    if (!notes || size == 0)
        return in_process ? fail_in_process(error)
                          : explain_nothing(generation->request, &result, error);
    if (in_process)
        progress_note(generation->request->progress, "The suite's InProcess jobs are left out");
    if (strstr(result.out, "will not be executed"))
        progress_note(generation->request->progress,
                      "BenchmarkDotNet leaves out some jobs that cannot run here. "
                      "Running the suite by itself shows which");
    discovery->filtered = g_file_test(artifacts, G_FILE_TEST_IS_DIR);
    discovery->launches = bdn_launches_parse(notes, size, (const char *const *)environment, error);
    return discovery->launches &&
           (discovery->references = read_references(generation->notes, error));
}

void discovery_clear(Discovery *discovery)
{
    g_clear_pointer(&discovery->launches, g_ptr_array_unref);
    g_clear_pointer(&discovery->references, g_strfreev);
}
