/* perf record -> the sampled code as jitdumps -> perf inject -> the user's perf.data.
 * All the work happens in one side folder, and the output is replaced in the last step. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "host/paths.h"
#include "host/scratch.h"
#include "perf/perf_tool.h"
#include "report/format/text.h"
#include "report/perf/folder.h"

typedef struct {
    char *output;
    char *folder; /* absolute, since perf.data refers to the files in it */
    char *recorded, *marked, *injected;
} Files;

static void files_clear(Files *files)
{
    g_free(files->output);
    g_free(files->folder);
    g_free(files->recorded);
    g_free(files->marked);
    g_free(files->injected);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

/* Each run has a folder of its own, so that a perf.data that was renamed keeps its code. */
static bool files_prepare(Files *files, GError **error)
{
    g_autofree char *output = g_canonicalize_filename(files->output, NULL);
    if (!g_str_has_suffix(output, ".data") &&
        !path_check_replaceable(files->output, "PERFILE2", "a recording of perf's", error))
        return false;
    files->folder = g_strconcat(output, ".jitscope-XXXXXX", NULL);
    if (!g_mkdtemp(files->folder))
        return error_set_errno(error, "cannot make a folder beside %s", files->output);
    files->recorded = g_build_filename(files->folder, "recorded.data", NULL);
    files->marked = g_build_filename(files->folder, "marked.data", NULL);
    files->injected = g_build_filename(files->folder, "injected.data", NULL);
    return true;
}

/* As perf does, keeps the previous file under another name. */
static bool files_deliver(const Files *files, const char *finished, GError **error)
{
    g_autofree char *old = g_strconcat(files->output, ".old", NULL);
    rename(files->output, old);
    return rename(finished, files->output) == 0 ||
           error_set_errno(error, "cannot move %s to %s", finished, files->output);
}

static void print_summary(const Files *files, const Profile *profile, const SampledCode *sampled)
{
    text_print_doubts(stderr, TEXT_WARNING, "jitscope: ", profile->notes);
    text_print_doubts(stderr, TEXT_WARNING, "jitscope: ", sampled->notes);
    guint bodies = 0;
    for (guint i = 0; i < sampled->processes->len; i++)
        bodies += ((const ProcessCode *)sampled->processes->pdata[i])->codes->len;
    text_print(stderr, TEXT_PLAIN,
               "jitscope: %s is ready for perf report, perf annotate and perf script.\n"
               "jitscope: Its %u sampled pieces of .NET code are in %s; keep the two together.\n",
               files->output, bodies, files->folder);
}

static bool add_dotnet_code(const Files *files, const PerfData *data, Recorder *recorder,
                            GError **error)
{
    RecordSink sink = recorder_sink(recorder);
    perf_data_replay(data, &sink);
    g_autoptr(Profile) profile = recorder_finish(recorder, error);
    if (!profile)
        return false;
    g_autofree char *sources = g_build_filename(files->folder, "source", NULL);
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(SampledCode) sampled = sampled_code_new(profile, catalog, sources);
    if (!perf_folder_write(files->folder, sampled, data, files->marked, error))
        return false;
    g_autoptr(Target) inject = perf_tool_start_inject(files->marked, files->injected, error);
    if (!inject)
        return false;
    sampled_code_find_names(sampled, profile, catalog);
    if (!perf_folder_write_names(files->folder, sampled, error) ||
        !perf_tool_await_inject(inject, error) || !files_deliver(files, files->injected, error))
        return false;
    unlink(files->marked);
    unlink(files->recorded);
    print_summary(files, profile, sampled);
    return true;
}

/* Returns the exit status of perf record, which is the program's. */
static int record(const Files *files, char **options, char **program, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Recorder) recorder = recorder_new(&(RecorderOptions){.no_sampling = true}, error);
    if (recorder)
        target = perf_tool_record(options, program, files->recorded, recorder, error);
    g_autoptr(PerfData) data = target ? perf_data_open(files->recorded, NULL) : NULL;
    if (!data) {
        if (target)
            error_set(error, JITSCOPE_ERROR_FAILED,
                      "perf record left no recording; its own message is above. "
                      "`jitscope doctor` checks what this machine allows.");
        folder_remove(files->folder);
        return EXIT_FAILURE;
    }
    if (!target_check_agent(target, error) || !add_dotnet_code(files, data, recorder, error)) {
        if (files_deliver(files, files->recorded, NULL)) {
            folder_remove(files->folder);
            text_print(stderr, TEXT_WARNING,
                       "jitscope: %s is as perf wrote it, with no .NET code.\n", files->output);
        }
        return EXIT_FAILURE;
    }
    return target_exit(target)->status;
}

static int run(const Command *command, char **arguments, GError **error)
{
    /* Only --help is ours. The rest belongs to perf. */
    char **options = arguments + 1, **end = options;
    while (*end && !g_str_equal(*end, "--"))
        end++;
    char **program = *end ? end + 1 : end;
    *end = NULL;
    if (g_strv_contains((const char *const *)options, "--help") ||
        g_strv_contains((const char *const *)options, "-h")) {
        g_auto(CommandLine) line = {0};
        return !command_parse(command, (char *[]){arguments[0], "--help", NULL}, NULL, &line,
                              error);
    }
    if (!*program)
        return !error_set(
            error, JITSCOPE_ERROR_USAGE,
            "name the program to run after --, as in: jitscope perf -- dotnet app.dll");

    g_auto(Files) files = {.output = perf_tool_output(options, error)};
    if (!files.output || !perf_tool_check(error) || !files_prepare(&files, error))
        return EXIT_FAILURE;
    interrupt_catch();
    return record(&files, options, program, error);
}

const Command command_perf = {
    .name = "perf",
    .summary = "Run perf record so that perf shows .NET methods and their source",
    .usage = "-- COMMAND...",
    .description =
        "Every option goes to `perf record`. The perf.data that is left (or the file\n"
        "that -o names) gives perf report, perf annotate and perf script the methods\n"
        "with their tiers, instructions, files and lines. Their code is kept in a folder\n"
        "beside it. The exit status is that of perf record, which passes the program's on.",
    .examples = "  jitscope perf -- dotnet app.dll && perf annotate --stdio -l\n"
                "  jitscope perf -g -e cpu-clock -o app.data -- dotnet app.dll\n"
                "  perf report -i app.data --sort srcline\n",
    .run = run,
};
