/* jitscope report: a recording's hot methods, as text, as data, or in the browser. */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/recording_options.h"
#include "cli/source_options.h"
#include "host/error.h"
#include "report/browser/browser.h"
#include "report/format/json.h"
#include "report/format/output.h"
#include "report/profile/html.h"
#include "report/profile/profile.h"

#define DEFAULT_TOP 25

typedef struct {
    bool json, folded, speedscope, stdio;
    char *csv, *html;
    char *speedscope_file; /* a word of its own, since GLib's options cannot do without a value */
    char *sort;
    int top;
    SourceOptions sources;
} Options;

static void options_clear(Options *options)
{
    g_free(options->csv);
    g_free(options->html);
    g_free(options->speedscope_file);
    g_free(options->sort);
    source_options_clear(&options->sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool path_is_stdout(const char *path)
{
    return g_strcmp0(path, "-") == 0;
}

static int stdout_claims(const Options *options)
{
    return options->json + options->folded + path_is_stdout(options->csv) +
           path_is_stdout(options->html) + path_is_stdout(options->speedscope_file);
}

static bool options_check(const Options *options, GError **error)
{
    const char *fault = NULL;
    if (stdout_claims(options) > 1)
        fault = "only one of --json, --folded, --speedscope, --csv - and --html - can have "
                "standard output";
    else if (options->top < 0)
        fault = "--top takes a number of methods, or 0 for all";
    else if (options->sort &&
             !g_strv_contains((const char *[]){"self", "total", NULL}, options->sort))
        fault = "--sort takes self or total";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

/* What is opened before the recording is read, so that a bad path fails at once. */
typedef struct {
    Output *csv, *html, *speedscope;
    Catalog *catalog;
} Files;

static void files_clear(Files *files)
{
    output_free(files->csv);
    output_free(files->html);
    output_free(files->speedscope);
    catalog_free(files->catalog);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

static bool files_open(Files *files, const Options *options, GError **error)
{
    files->catalog = catalog_new();
    if (!source_options_apply(&options->sources, files->catalog, error))
        return false;
    return (!options->csv || (files->csv = output_open(options->csv, error))) &&
           (!options->speedscope ||
            (files->speedscope = output_open(options->speedscope_file, error))) &&
           (!options->html || (files->html = output_open(options->html, error)));
}

static bool files_write(const Files *files, const Summary *summary, GError **error)
{
    if (files->csv) {
        profile_write_csv(output_stream(files->csv), summary);
        if (!output_commit(files->csv, error))
            return false;
    }
    if (files->speedscope) {
        profile_write_speedscope(output_stream(files->speedscope), summary);
        if (!output_commit(files->speedscope, error))
            return false;
    }
    if (!files->html)
        return true;
    g_autoptr(Phases) phases = phases_find(summary->profile, &summary->filter);
    html_profile_write(output_stream(files->html), summary, phases, files->catalog, false);
    return output_commit(files->html, error);
}

/* Any option that shapes a printed form asks for that form. */
static bool options_allow_browser(const Options *options)
{
    return !options->stdio && !options->json && !options->folded && !options->csv &&
           !options->html && !options->speedscope && options->top == DEFAULT_TOP;
}

static bool report_show(const Options *options, const Files *files, const Profile *profile,
                        const SampleFilter *filter, GError **error)
{
    bool by_total = g_strcmp0(options->sort, "total") == 0;
    if (by_total && !profile->has_stacks)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "--sort total needs call stacks; record with -g");
    if (options_allow_browser(options) && browser_is_possible())
        return browser_run(profile, filter, by_total, files->catalog, error);

    g_autoptr(Summary) summary = summary_new(profile, filter);
    summary_sort(summary, by_total);
    if (!files_write(files, summary, error))
        return false;
    if (options->json) {
        g_autoptr(json_t) document = profile_json(summary);
        json_document_print(stdout, document);
    } else if (options->folded) {
        profile_write_folded(stdout, summary);
    } else if (stdout_claims(options) == 0) {
        profile_print(stdout, summary, (guint)options->top);
    }
    return true;
}

/* Removes the first word, and returns it or else a copy of `otherwise`. */
static char *word_take(CommandLine *line, const char *otherwise)
{
    char *first = line->words[0];
    if (!first)
        return g_strdup(otherwise);
    memmove(line->words, line->words + 1, g_strv_length(line->words) * sizeof *line->words);
    return first;
}

static int report_run(const Command *command, char **arguments, GError **error)
{
    g_auto(Options) options = {.top = DEFAULT_TOP};
    g_auto(RecordingOptions) input = {0};
    const GOptionEntry table[] = {
        {"top", 0, 0, G_OPTION_ARG_INT, &options.top,
         "List this many methods as text; 0 for all (default: " G_STRINGIFY(DEFAULT_TOP) ")", "N"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options.sort,
         "Order by own time, or by time with callees (default: self)", "self|total"},
        {"stdio", 0, 0, G_OPTION_ARG_NONE, &options.stdio, "Print text even on a terminal", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print one JSON document", NULL},
        {"folded", 0, 0, G_OPTION_ARG_NONE, &options.folded,
         "Print folded stacks, for flame graph tools", NULL},
        {"speedscope", 0, 0, G_OPTION_ARG_NONE, &options.speedscope,
         "Print a file for the speedscope viewer, or write it to the FILE that follows", NULL},
        {"csv", 0, 0, G_OPTION_ARG_FILENAME, &options.csv,
         "Write every method to this file; - for standard output", "FILE"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &options.html,
         "Write a page with the findings, annotated code and a flame graph", "FILE"},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry *const tables[] = {recording_options_table(&input),
                                          source_options_table(&options.sources), table, NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, tables, &line, error))
        return EXIT_FAILURE;
    if (options.speedscope)
        options.speedscope_file = word_take(&line, "-");
    if (!command_refuse_words(&line, error) || !command_refuse_program(&line, error) ||
        !options_check(&options, error))
        return EXIT_FAILURE;

    g_auto(Files) files = {0};
    if (!files_open(&files, &options, error))
        return EXIT_FAILURE;
    SampleFilter filter;
    g_autoptr(Profile) profile = recording_options_load(&input, &filter, error);
    bool shown = profile && report_show(&options, &files, profile, &filter, error);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_report = {
    .name = "report",
    .summary = "Show the hot methods of a recording, by tier",
    .usage = "",
    .description =
        "Shows where the samples fell: in JIT-compiled code of each tier, ReadyToRun code,\n"
        "the JIT, the garbage collector, the runtime, native libraries, stubs or the\n"
        "kernel, and in which methods.\n\n"
        "On a terminal it opens a browser with perf's keys: Enter annotates a method, and\n"
        "h lists the rest. Otherwise it prints text.",
    .examples = "  jitscope report\n"
                "  jitscope report -i server.rec --from 10 --to 20 --csv methods.csv\n"
                "  jitscope report --html profile.html\n"
                "  jitscope report --speedscope app.speedscope.json\n"
                "  jitscope report --folded | flamegraph.pl > flame.svg\n",
    .run = report_run,
};
