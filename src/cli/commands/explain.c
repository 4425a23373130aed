/* jitscope explain: says why the code is slow, at its C# lines, and what to change. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/explain_outputs.h"
#include "cli/explain_prove.h"
#include "cli/progress.h"
#include "cli/recording_options.h"
#include "cli/source_options.h"
#include "cli/subject_options.h"
#include "explain/benchmark.h"
#include "explain/explain.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "listing/code_choice.h"

#define PROCESS_SECONDS 10
#define BENCHMARK_SECONDS 2

typedef struct {
    RecordingOptions input;
    CaptureOptions capture;
    SubjectOptions suite;
    ExplainOutputs outputs;
    Proving proving;
    char **own;
    SourceOptions sources;
    bool quiet;
    const char *pattern;
    Catalog *catalog;
} Request;

static void request_clear(Request *request)
{
    recording_options_clear(&request->input);
    subject_options_clear(&request->suite);
    explain_outputs_clear(&request->outputs);
    proving_clear(&request->proving);
    g_strfreev(request->capture.events);
    g_free(request->capture.path);
    g_strfreev(request->own);
    source_options_clear(&request->sources);
    catalog_free(request->catalog);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static bool request_check(Request *request, const CommandLine *line, GError **error)
{
    CaptureOptions *capture = &request->capture;
    const SubjectOptions *suite = &request->suite;
    bool is_suite = suite->bdn || suite->filters || suite->framework || suite->bdn_args;
    request->pattern = line->words[0];
    capture->program = line->program;
    /* To `record` and `explore`, --pid is the long form of -p. */
    if (!request->input.path && !line->program && !is_suite && !capture->pid)
        capture->pid = request->input.pid;
    int live = (line->program != NULL) + (capture->pid != 0) + is_suite;
    const char *fault = NULL;
    if (line->words[0] && line->words[1])
        fault = "explain takes one METHOD, and a command goes after --";
    else if (live + (request->input.path != NULL) > 1)
        fault = "give only one of -i FILE, -- COMMAND, -p PID and --bdn PROJECT";
    else if (!live && (capture->path || capture->events || capture->seconds != 0 ||
                       capture->frequency != RECORDER_DEFAULT_FREQUENCY))
        fault = "-o, -e, -F and --seconds need a command, -p or --bdn";
    else if (is_suite &&
             (request->input.pid || request->input.from_s != 0 || isfinite(request->input.to_s)))
        fault = "--from, --to and --pid do not go with --bdn, which counts the measured iterations";
    else if (!request->proving.wanted &&
             (suite->metric || suite->higher_is_better || suite->lower_is_better))
        fault = "--metric and its direction need --prove";
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
    if (capture->seconds == 0 && !line->program)
        capture->seconds = is_suite ? BENCHMARK_SECONDS : PROCESS_SECONDS;
    if (!source_options_apply(&request->sources, request->catalog, error))
        return false;
    if ((is_suite || (request->proving.wanted && line->program)) &&
        !subject_options_check(suite, (const char *const *)line->program, error))
        return false;
    return recording_options_check(&request->input, error) &&
           (!live || capture_options_check(capture, !is_suite, error)) &&
           proving_open(&request->proving, is_suite || line->program, error);
}

static const Method *focus_choose(const Request *request, const Profile *profile,
                                  const SampleFilter *filter, GError **error)
{
    g_autoptr(Tally) tally = tally_new(profile, filter);
    g_autoptr(GPtrArray) methods =
        code_choice_methods(&(CodeChoice){.pattern = request->pattern}, profile, tally, error);
    if (methods)
        recording_print_other_matches(methods);
    return methods ? methods->pdata[0] : NULL;
}

/* `subject` is NULL unless it is a benchmark, or is to be run again. */
static bool profile_explain(Request *request, const Profile *profile, SampleFilter filter,
                            Subject *subject, GError **error)
{
    ExplainOptions options = {filter, .also_own = (const char *const *)request->own};
    if (request->pattern && !(options.focus = focus_choose(request, profile, &filter, error)))
        return false;
    g_autoptr(Explanation) explanation = explain_profile(profile, request->catalog, &options);
    if (subject && request->proving.wanted &&
        !proving_run(&request->proving, subject, explanation, request->outputs.all, request->quiet,
                     error))
        return false;
    explain_outputs_add(&request->outputs, explanation, &filter, request->catalog,
                        request->suite.bdn ? subject->name : NULL);
    return true;
}

static bool recording_explain(Request *request, GError **error)
{
    SampleFilter filter;
    g_autoptr(Profile) profile = recording_options_load(&request->input, &filter, error);
    return profile && profile_explain(request, profile, filter, NULL, error) &&
           explain_outputs_finish(&request->outputs, error);
}

static bool program_explain(Request *request, GError **error)
{
    g_autoptr(Progress) progress = request->quiet ? NULL : progress_new();
    CaptureOptions options = request->capture;
    g_autoptr(GPtrArray) subjects = NULL;
    if (request->proving.wanted &&
        !(subjects =
              subject_options_load(&request->suite, (const char *const *)options.program, error)))
        return false;
    request->proving.family = 1;
    options.output = request->quiet ? open("/dev/null", O_WRONLY | O_CLOEXEC) : STDERR_FILENO;
    if (options.pid)
        progress_note(progress, "jitscope: sampling process %d for %g s; Ctrl-C ends that sooner",
                      options.pid, options.seconds);
    g_auto(Capture) capture = {0};
    if (!capture_run(&options, &capture, error))
        return false;
    if (capture.absence) {
        g_propagate_error(error, g_steal_pointer(&capture.absence));
        return false;
    }
    if (capture.path)
        progress_note(progress, "jitscope: wrote the recording to %s", capture.path);
    SampleFilter filter;
    return recording_options_filter(&request->input, capture.profile, &filter, error) &&
           profile_explain(request, capture.profile, filter,
                           subjects && !capture.failure ? subjects->pdata[0] : NULL, error) &&
           explain_outputs_finish(&request->outputs, error) &&
           (!capture.failure ||
            error_set(error, JITSCOPE_ERROR_FAILED,
                      "the program %s, so this may not be the work that you meant",
                      capture.failure));
}

static bool benchmark_explain(Request *request, const GPtrArray *subjects, guint index,
                              GError **error)
{
    Subject *subject = subjects->pdata[index];
    CaptureOptions options = request->capture;
    if (!request->quiet) {
        options.progress = progress_new();
        progress_part(options.progress, index, subjects->len, subject->name);
    }
    SampleFilter filter = {0};
    g_autoptr(Profile) profile = benchmark_record(subject, &options, &filter, error);
    progress_free(options.progress);
    return profile && profile_find_event(profile, request->input.event, &filter.event, error) &&
           profile_explain(request, profile, filter, subject, error);
}

static bool suite_explain(Request *request, GError **error)
{
    interrupt_catch();
    g_autoptr(GPtrArray) subjects = subject_options_load(&request->suite, NULL, error);
    if (!subjects)
        return false;
    if (subjects->len > 1 && (request->capture.path || request->outputs.html_path))
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "-o and --html hold one benchmark, and %u match; choose one with --filter",
                         subjects->len);
    guint failures = 0;
    request->proving.family = subjects->len;
    for (guint i = 0; i < subjects->len && !interrupt_signal(); i++) {
        g_autoptr(GError) failure = NULL;
        if (benchmark_explain(request, subjects, i, &failure))
            continue;
        explain_outputs_add_failure(&request->outputs, ((Subject *)subjects->pdata[i])->name,
                                    failure->message);
        failures++;
    }
    return explain_outputs_finish(&request->outputs, error) && interrupt_check(error) &&
           (failures == 0 || error_set(error, JITSCOPE_ERROR_FAILED, "%u of %u benchmarks failed",
                                       failures, subjects->len));
}

static int explain_run(const Command *command, char **arguments, GError **error)
{
    g_auto(Request) request = {.capture = {.frequency = RECORDER_DEFAULT_FREQUENCY, .stacks = true},
                               .catalog = catalog_new()};
    const GOptionEntry table[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &request.outputs.all, "Show the small findings too", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &request.outputs.json, "Print one JSON document", NULL},
        {"sarif", 0, 0, G_OPTION_ARG_FILENAME, &request.outputs.sarif_path,
         "Write the findings for editors and code scanning", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &request.outputs.html_path,
         "Write a page with the findings, their code and the profile", "FILE"},
        {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.own,
         "Look inside the assemblies with this in their name, as if they were yours", "TEXT"},
        {"attach", 'p', 0, G_OPTION_ARG_INT, &request.capture.pid, "Sample this running process",
         "PID"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &request.capture.seconds,
         "Sample for this long (default: a command's whole run, " G_STRINGIFY(
             PROCESS_SECONDS) " for a process, " G_STRINGIFY(BENCHMARK_SECONDS) " for a benchmark)",
         "N"},
        {"events", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &request.capture.events,
         "Sample these events, such as cycles,branch-misses", "EVENT,..."},
        {"freq", 'F', 0, G_OPTION_ARG_INT, &request.capture.frequency,
         "Take this many samples a second (default: " G_STRINGIFY(RECORDER_DEFAULT_FREQUENCY) ")",
         "HZ"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &request.capture.path,
         "Keep the recording in this file, for annotate and report", "FILE"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &request.quiet,
         "Show no progress, and discard the program's standard output", NULL},
        G_OPTION_ENTRY_NULL};
    g_autofree GOptionEntry *subject_table = subject_options_table(&request.suite);
    g_autofree GOptionEntry *prove_table = proving_table(&request.proving);
    const GOptionEntry *const tables[] = {table,
                                          prove_table,
                                          subject_table,
                                          recording_options_table(&request.input),
                                          source_options_table(&request.sources),
                                          NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, tables, &line, error) ||
        !request_check(&request, &line, error) || !explain_outputs_open(&request.outputs, error))
        return EXIT_FAILURE;
    bool done = request.suite.bdn                     ? suite_explain(&request, error)
                : line.program || request.capture.pid ? program_explain(&request, error)
                                                      : recording_explain(&request, error);
    return done && proving_finish(&request.proving, request.quiet, error) ? EXIT_SUCCESS
                                                                          : EXIT_FAILURE;
}

const Command command_explain = {
    .name = "explain",
    .summary = "Say why the code is slow, at its C# lines, and what to change",
    .usage = "[METHOD] [-i FILE | -- COMMAND... | -p PID | --bdn PROJECT]",
    .description =
        "Samples a command, a running process or each benchmark of a suite, or reads a\n"
        "recording, and lists its largest costs. Each has its share of the time, its line,\n"
        "its cause and a remedy. A cost inside the framework or a package is charged to\n"
        "the nearest line of your own code.\n\n"
        "A command runs once, and its output goes to standard error. With METHOD, any part\n"
        "of a name, only the time in and under that method is explained.\n\n"
        "--prove then tries the JIT's decisions that each finding points at, and prints the\n"
        "measured gain. It runs the command many times, side effects included.",
    .examples =
        "  jitscope explain -- dotnet app.dll\n"
        "  jitscope explain --prove --metric 'batch_us=([0-9.]+)' -- dotnet app.dll\n"
        "  jitscope explain -p 4242 --seconds 30 --html findings.html\n"
        "  jitscope explain --bdn Benchmarks.csproj --filter '*Parse*' --sarif parse.sarif\n"
        "  jitscope explain -i server.rec --from 10 Orders.Load\n",
    .run = explain_run,
};
