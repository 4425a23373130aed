/* jitscope compare: times a program or a suite under several configurations of the runtime. */
#include "cli/command.h"

#include "cli/progress.h"
#include "cli/server_options.h"
#include "cli/subject_options.h"
#include "compare/sharing.h"
#include "compare/subject.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "record/events.h"
#include "report/compare/compare.h"
#include "report/format/html.h"
#include "report/format/output.h"
#include "run/counters.h"
#include "run/sources/load.h"

#include <math.h>
#include <stdlib.h>

#define DEFAULT_BUDGET_S 60

typedef struct {
    SubjectOptions subject;
    ServerFlags server;
    char **configs, **events;
    char *store, *html;
    double budget_s, run_s, timeout_s; /* the last two are NAN unless given */
    gint64 seed;
    bool fresh, no_agent, show_output, json, markdown;
} Arguments;

static void arguments_clear(Arguments *given)
{
    subject_options_clear(&given->subject);
    server_flags_clear(&given->server);
    g_strfreev(given->configs);
    g_strfreev(given->events);
    g_free(given->store);
    g_free(given->html);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool arguments_parse(const Command *command, char **words, Arguments *given,
                            CommandLine *line, GError **error)
{
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->configs,
         "A configuration; the first is the baseline", "NAME:KEY=VALUE,..."},
        {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &given->budget_s,
         "Time for each benchmark (default: " G_STRINGIFY(DEFAULT_BUDGET_S) ")", "SECONDS"},
        {"run-seconds", 0, 0, G_OPTION_ARG_DOUBLE, &given->run_s,
         "Stop runs that yield a metric after this long; 0: never (default: to fit the budget)",
         "SECONDS"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &given->timeout_s,
         "Call a run hung after this long (default: the budget, and at least 60)", "SECONDS"},
        {"event", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &given->events, "Also count these perf events",
         "EVENT,..."},
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &given->store,
         "Where runs are cached (default: " STORE_DEFAULT_FOLDER ")", "DIR"},
        {"fresh", 0, 0, G_OPTION_ARG_NONE, &given->fresh, "Discard this comparison's cached runs",
         NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &given->seed, "Fix the random order of the runs", "N"},
        {"no-agent", 0, 0, G_OPTION_ARG_NONE, &given->no_agent,
         "Never load the agent: no explanations, and settings go unchecked", NULL},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &given->show_output,
         "Copy the program's output to stderr", NULL},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &given->html, "Also write a page that opens offline",
         "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given->json, "Print one JSON document", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &given->markdown,
         "Print Markdown, for a pull request comment", NULL},
        {0},
    };
    g_autofree GOptionEntry *subject = subject_options_table(&given->subject);
    g_autofree GOptionEntry *server = server_flags_table(&given->server);
    return command_parse(command, words, (const GOptionEntry *[]){subject, server, options, NULL},
                         line, error) &&
           command_refuse_words(line, error) &&
           subject_options_check(&given->subject, (const char *const *)line->program, error);
}

static bool arguments_check(const Arguments *given, GError **error)
{
    const char *fault = NULL;
    bool server = server_flags_are_given(&given->server), bdn = given->subject.bdn;
    if (!(given->budget_s > 0 && isfinite(given->budget_s)))
        fault = "--budget must be a number of seconds above 0";
    else if (given->timeout_s <= 0 || isinf(given->timeout_s))
        fault = "--timeout must be a number of seconds above 0";
    else if (given->run_s < 0 || isinf(given->run_s) || (given->run_s == 0 && bdn))
        fault = "--run-seconds must be above 0, or 0 to let a command run to its end";
    else if (given->run_s > 0 && (server || !(bdn || given->subject.metric)))
        fault = "--run-seconds is for a benchmark, or a command that prints its own --metric";
    else if (server && !bdn && !(given->server.options.load && given->subject.metric))
        fault = "a server needs --load COMMAND, and a --metric to find in its output";
    else if (given->json && given->markdown)
        fault = "choose one of --json and --markdown";
    return fault ? error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault)
                 : server_flags_check(&given->server, bdn, error);
}

/* Tries them on this process, so that an event which the machine lacks fails before any run. */
static GArray *counters_parse(char **lists, GError **error)
{
    g_autofree char *list = g_strjoinv(",", lists);
    g_autoptr(GArray) events = events_parse(list, error);
    if (events && events->len > COUNTERS_MAX) {
        error_set(error, JITSCOPE_ERROR_USAGE, "at most %d events can be counted", COUNTERS_MAX);
        return NULL;
    }
    g_autoptr(Counters) trial = events ? counters_open(events, 0, error) : NULL;
    return trial ? g_steal_pointer(&events) : NULL;
}

static GPtrArray *subjects_compare(const GPtrArray *subjects, SubjectComparison options,
                                   GError **error)
{
    g_autoptr(Progress) bar = progress_new();
    options.schedule.benchmarks = subjects->len;
    options.schedule.progress = bar;

    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_free);
    guint runs_made = 0;
    for (guint i = 0; i < subjects->len; i++) {
        Subject *subject = subjects->pdata[i];
        progress_part(bar, i, subjects->len, subject->name);
        Comparison *comparison = compare_subject(subject, &options, error);
        if (!comparison)
            return NULL;
        g_ptr_array_add(results, comparison);
        runs_made += comparison->runs_made;
    }
    if (runs_made == 0)
        progress_note(bar,
                      "Nothing new was measured: these runs are from %s. --fresh starts again.",
                      store_folder(options.store));
    return g_steal_pointer(&results);
}

static bool page_write(Output *html, const json_t *document, GError **error)
{
    html_begin(output_stream(html), "compare");
    html_part(output_stream(html), "compare", document);
    html_end(output_stream(html));
    return output_commit(html, error);
}

static bool results_check(const GPtrArray *results, GError **error)
{
    for (guint i = 0; i < results->len; i++) {
        const Comparison *comparison = results->pdata[i];
        const ConfigOutcome *failed = comparison_failed(comparison);
        if (failed)
            return error_set(error, JITSCOPE_ERROR_FAILED, "%s%sconfiguration '%s': %s",
                             results->len > 1 ? comparison->benchmark : "",
                             results->len > 1 ? ", " : "", failed->config->name, failed->failure);
    }
    return true;
}

/* Every result is written, and only then is the first failure made the command's own. */
static bool results_write(GPtrArray *results, const Arguments *given, Output *html, GError **error)
{
    const Comparison *first = results->pdata[0];
    bool has_table = results->len > 1 || !first->outcomes[0].failure;
    g_autoptr(GError) failure = NULL;
    bool sound = results_check(results, &failure);
    if (has_table && !given->json && !given->markdown)
        comparisons_print(stdout, results);

    comparisons_hide_secrets(results, given->server.options.load);
    g_autoptr(json_t) document = comparisons_json(results);
    if (given->json)
        json_document_print(stdout, document);
    else if (has_table && given->markdown)
        comparisons_print_markdown(stdout, results);
    if (html && !page_write(html, document, error))
        return false;
    if (!sound)
        g_propagate_error(error, g_steal_pointer(&failure));
    return sound;
}

static SubjectComparison options_from(const Arguments *given)
{
    double stop_s = isnan(given->run_s) ? COMPARE_STOP_AUTOMATIC : given->run_s;
    return (SubjectComparison){
        .schedule = {.budget_s = given->budget_s, .stop_s = stop_s, .seed = (guint32)given->seed},
        .load_runs = server_flags_are_given(&given->server) ? (guint)given->server.load_runs : 0,
        .without_agent = given->no_agent,
        .echo = given->show_output,
        .timeout_s = isnan(given->timeout_s)
                         ? fmax(given->budget_s, DEFAULT_BUDGET_S) + fmax(stop_s, 0)
                         : given->timeout_s,
        .fresh = given->fresh,
    };
}

static int compare_run(const Command *command, char **words, GError **error)
{
    g_auto(Arguments) given = {.server.load_runs = SERVER_DEFAULT_LOAD_RUNS,
                               .budget_s = DEFAULT_BUDGET_S,
                               .run_s = NAN,
                               .timeout_s = NAN,
                               .seed = g_random_int()};
    g_auto(CommandLine) line = {0};
    g_autoptr(GPtrArray) configs = NULL, subjects = NULL;
    g_autoptr(GArray) counters = NULL;
    g_autoptr(Store) store = NULL;
    g_autoptr(Output) html = NULL;
    if (!arguments_parse(command, words, &given, &line, error) || !arguments_check(&given, error) ||
        !(configs = configs_parse((const char *const *)given.configs, error)))
        return EXIT_FAILURE;
    if (given.events && !(counters = counters_parse(given.events, error)))
        return EXIT_FAILURE;

    if (given.html && !(html = output_open(given.html, error)))
        return EXIT_FAILURE;

    interrupt_catch();
    if (!(store =
              store_open(given.store ? given.store : STORE_DEFAULT_FOLDER, STORE_WRITE, error)) ||
        !(subjects =
              subject_options_load(&given.subject, (const char *const *)line.program, error)))
        return EXIT_FAILURE;
    SubjectComparison options = options_from(&given);
    if (options.load_runs && !subject_add_load(subjects->pdata[0], &given.server.options, error))
        return EXIT_FAILURE;
    options.schedule.configs = configs;
    options.counters = counters;
    options.store = store;
    g_autoptr(GPtrArray) results = subjects_compare(subjects, options, error);
    return results && results_write(results, &given, html, error) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_compare = {
    .name = "compare",
    .summary = "Compare settings of the runtime, such as Dynamic PGO on and off",
    .usage = "(-- COMMAND... | --bdn PROJECT)",
    .description =
        "Runs the command many times, side effects included, under each configuration\n"
        "in random order, until the intervals decide or the budget ends. Without --config\n"
        "it compares the default with PGO, on-stack replacement, ReadyToRun, the\n"
        "call-counting delay and tiering each turned off. It says which methods gained or\n"
        "lost, and how to keep the winner.\n"
        "\n"
        "With a --metric that is printed many times, start-up and steady state are judged\n"
        "apart. For a server, --load prints the metric; the first group of --ready\n"
        "reaches it as $" SERVER_READY_VARIABLE ".",
    .examples =
        "  jitscope compare -- dotnet app.dll\n"
        "  jitscope compare --metric 'batch_us=([0-9.]+)' -- dotnet Workloads.dll shapes 1\n"
        "  jitscope compare --config default: --config server:gcServer=1 --bdn Bench.csproj\n"
        "  jitscope compare --ready 'listening on: (\\S+)' --load 'wrk -d2s \"$JITSCOPE_READY\"' "
        "--metric 'Requests/sec: +([0-9.]+)' --higher-is-better -- dotnet Server.dll\n",
    .run = compare_run,
};
