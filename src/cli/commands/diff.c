/* jitscope diff: says whether a change made a program slower, in which methods, and why. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/diff_sides.h"
#include "cli/progress.h"
#include "cli/source_options.h"
#include "diff/diff.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "profile/recording.h"
#include "report/diff/diff.h"
#include "report/format/json.h"
#include "report/format/output.h"

#define DEFAULT_BUDGET_S 60
#define NOT_GIVEN (-G_MAXDOUBLE)

enum {
    EXIT_GATE_FAILED = 3
};

typedef struct {
    Sides sides;
    SourceOptions sources;
    char *html;
    char **own;
    double budget_s, timeout_s, max_ratio;
    gint64 seed;
    bool json, markdown, assembly, show_output;
} Arguments;

static void arguments_clear(Arguments *given)
{
    sides_clear(&given->sides);
    source_options_clear(&given->sources);
    g_free(given->html);
    g_strfreev(given->own);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool arguments_parse(const Command *command, char **words, Arguments *given,
                            CommandLine *line, GError **error)
{
    Sides *sides = &given->sides;
    const GOptionEntry options[] = {
        {"base", 0, 0, G_OPTION_ARG_FILENAME, &sides->base,
         "Compare this git revision with the working tree", "REV"},
        {"build", 0, 0, G_OPTION_ARG_FILENAME, &sides->build,
         "With --base: the shell command that builds the program", "COMMAND"},
        {"max-ratio", 0, 0, G_OPTION_ARG_DOUBLE, &given->max_ratio,
         "Exit with 3 if a slowdown beyond this ratio is shown, such as 1.05", "R"},
        {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &given->budget_s,
         "Time for each benchmark (default: " G_STRINGIFY(DEFAULT_BUDGET_S) ")", "SECONDS"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &given->timeout_s,
         "Call a run hung after this long (default: the budget, and at least 60)", "SECONDS"},
        {"old-env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sides->environments[SIDE_OLD],
         "Set a variable for the old side's runs; may be repeated", "NAME=VALUE"},
        {"new-env", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &sides->environments[SIDE_NEW],
         "The same for the new side's", "NAME=VALUE"},
        {"own", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given->own,
         "Name the methods of the assemblies with this in their name, as if they were yours",
         "TEXT"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &given->seed, "Fix the random order of the runs", "N"},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &given->show_output,
         "Copy the program's output to stderr", NULL},
        {"assembly", 0, 0, G_OPTION_ARG_NONE, &given->assembly,
         "Also print each method's hot instructions, old beside new", NULL},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &given->html,
         "Also write a page with a differential flame graph", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &given->json, "Print one JSON document", NULL},
        {"markdown", 0, 0, G_OPTION_ARG_NONE, &given->markdown,
         "Print Markdown, for a pull request comment", NULL},
        {0},
    };
    g_autofree GOptionEntry *subject = subject_options_table(&sides->subject);
    const GOptionEntry *const tables[] = {options, subject, source_options_table(&given->sources),
                                          NULL};
    return command_parse(command, words, tables, line, error) && sides_check(sides, line, error);
}

static bool arguments_check(const Arguments *given, GError **error)
{
    const char *fault = NULL;
    if (!(given->budget_s > 0 && isfinite(given->budget_s)))
        fault = "--budget must be a number of seconds above 0";
    else if (given->timeout_s != NOT_GIVEN && !(given->timeout_s > 0 && isfinite(given->timeout_s)))
        fault = "--timeout must be a number of seconds above 0";
    else if (given->max_ratio != NOT_GIVEN &&
             !(given->max_ratio >= 1 && isfinite(given->max_ratio)))
        fault = "--max-ratio is the new cost over the old, and at least 1: 1.05 allows 5%";
    else if (given->sides.kind == SIDES_RECORDINGS && given->max_ratio != NOT_GIVEN)
        fault = "recordings hold no count of the work done, so they give no ratio for --max-ratio. "
                "Give two commands or suites";
    else if (given->json && given->markdown)
        fault = "choose one of --json and --markdown";
    else if (given->assembly && given->markdown)
        fault = "--assembly does not go with --markdown; --html has it";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

static bool recordings_diff(Diff *diff, char *const *paths, const DiffOptions *options,
                            GError **error)
{
    g_autoptr(Profile) old = recording_load(paths[SIDE_OLD], error);
    g_autoptr(Profile) new = old ? recording_load(paths[SIDE_NEW], error) : NULL;
    if (!new)
        return false;
    if (old->samples->len == 0 || new->samples->len == 0)
        return error_set(error, JITSCOPE_ERROR_FAILED, "%s has no samples. Record for longer",
                         paths[old->samples->len ? SIDE_NEW : SIDE_OLD]);
    Profile *profiles[] = {g_steal_pointer(&old), g_steal_pointer(&new)};
    g_ptr_array_add(diff->differences, diff_recordings(profiles, options));
    return true;
}

/* Each side's subject, or NULL. */
typedef Subject *Match[SIDES];

/* Both lists are sorted by name. */
static GArray *subjects_match(const Sides *sides, guint *common)
{
    GArray *matches = g_array_new(false, false, sizeof(Match));
    GPtrArray *const *lists = sides->subjects;
    for (guint old = 0, new = 0; old < lists[SIDE_OLD]->len || new < lists[SIDE_NEW]->len;) {
        Subject *before = old < lists[SIDE_OLD]->len ? lists[SIDE_OLD]->pdata[old] : NULL;
        Subject *after = new < lists[SIDE_NEW]->len ? lists[SIDE_NEW]->pdata[new] : NULL;
        int order = !before || !after             ? !before - !after
                    : sides->kind == SIDES_SUITES ? strverscmp(before->name, after->name)
                                                  : 0;
        g_array_append_vals(matches, (Match){order <= 0 ? before : NULL, order >= 0 ? after : NULL},
                            1);
        old += order <= 0;
        new += order >= 0;
        *common += order == 0;
    }
    return matches;
}

static bool subjects_diff(Diff *diff, const Sides *sides, DiffOptions options, GError **error)
{
    g_autoptr(GArray) matches = subjects_match(sides, &options.benchmarks);
    if (options.benchmarks == 0)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "the two suites have no benchmark of the same name: the old one begins "
                         "with %s, and the new one with %s",
                         ((Subject *)sides->subjects[SIDE_OLD]->pdata[0])->name,
                         ((Subject *)sides->subjects[SIDE_NEW]->pdata[0])->name);
    g_autoptr(Progress) progress = options.progress = progress_new();
    for (guint i = 0, timed = 0; i < matches->len; i++) {
        Subject **match = g_array_index(matches, Match, i);
        const char *name = match[match[SIDE_NEW] ? SIDE_NEW : SIDE_OLD]->name;
        Difference *difference;
        if (!match[SIDE_OLD] || !match[SIDE_NEW]) {
            difference =
                difference_new(name, match[SIDE_NEW] ? DIFFERENCE_ADDED : DIFFERENCE_REMOVED);
        } else {
            progress_part(progress, timed++, options.benchmarks, name);
            difference = interrupt_signal()
                             ? NULL
                             : diff_subjects(diff->is_suite ? name : NULL, match, &options, error);
            /* What a suite has finished is reported. */
            if (!difference && (!interrupt_signal() || timed == 1))
                return *error ? false : interrupt_check(error);
            g_clear_error(error);
            difference = difference ? difference : difference_new(name, DIFFERENCE_SKIPPED);
        }
        if (sides->trees)
            worktrees_restore_paths(sides->trees, difference);
        g_ptr_array_add(diff->differences, difference);
    }
    return true;
}

static bool results_check(const Diff *diff, GError **error)
{
    for (guint i = 0; i < diff->differences->len; i++) {
        const Difference *difference = diff->differences->pdata[i];
        if (difference->failure)
            return error_set(error, JITSCOPE_ERROR_FAILED, "%s%s%s",
                             diff->is_suite ? difference->name : "", diff->is_suite ? ", on " : "",
                             difference->failure);
    }
    return true;
}

/* Every result is written, and only then is the first failure made the command's own. */
static bool results_write(Diff *diff, const Arguments *given, Output *html, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool sound = results_check(diff, &failure);
    if ((sound || diff->is_suite) && !given->json && !given->markdown)
        diff_print_text(stdout, diff, given->assembly);
    diff_hide_secrets(diff, given->sides.kind == SIDES_COMMANDS && !given->sides.base);
    if (given->json) {
        g_autoptr(json_t) document = diff_document(diff, given->assembly);
        json_document_print(stdout, document);
    } else if (given->markdown) {
        diff_print_markdown(stdout, diff);
    }
    if (html)
        diff_write_page(output_stream(html), diff);
    if (html && !output_commit(html, error))
        return false;
    if (!sound)
        g_propagate_error(error, g_steal_pointer(&failure));
    return sound;
}

static int diff_run(const Command *command, char **words, GError **error)
{
    g_auto(Arguments) given = {.budget_s = DEFAULT_BUDGET_S,
                               .timeout_s = NOT_GIVEN,
                               .max_ratio = NOT_GIVEN,
                               .seed = g_random_int()};
    g_auto(CommandLine) line = {0};
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Output) html = NULL;
    if (!arguments_parse(command, words, &given, &line, error) || !arguments_check(&given, error) ||
        !source_options_apply(&given.sources, catalog, error) ||
        (given.html && !(html = output_open(given.html, error))))
        return EXIT_FAILURE;

    DiffOptions options = {.budget_s = given.budget_s,
                           .timeout_s = given.timeout_s == NOT_GIVEN
                                            ? fmax(given.budget_s, DEFAULT_BUDGET_S)
                                            : given.timeout_s,
                           .max_ratio = fmax(given.max_ratio, 0),
                           .seed = (guint32)given.seed,
                           .echo = given.show_output,
                           .catalog = catalog,
                           .also_own = (const char *const *)given.own};
    g_autoptr(Diff) diff = diff_new();
    diff->max_ratio = options.max_ratio;
    if (given.sides.kind != SIDES_RECORDINGS)
        interrupt_catch();
    if (!sides_load(&given.sides, &line, diff, error) ||
        !(given.sides.kind == SIDES_RECORDINGS
              ? recordings_diff(diff, line.words, &options, error)
              : subjects_diff(diff, &given.sides, options, error)) ||
        !results_write(diff, &given, html, error) || !interrupt_check(error))
        return EXIT_FAILURE;
    return diff_gate(diff) == GATE_FAILED ? EXIT_GATE_FAILED : EXIT_SUCCESS;
}

const Command command_diff = {
    .name = "diff",
    .summary = "Say whether a change made it slower, in which methods, and why",
    .usage = "(OLD NEW | --base REV (--bdn PROJECT | --build COMMAND -- COMMAND...))",
    .description =
        "OLD and NEW are two commands, each quoted as one argument, two BenchmarkDotNet\n"
        "suites or two recordings. With --base, a revision and the working tree are built\n"
        "in copies of their own, and your checkout is not touched.\n"
        "\n"
        "Runs both sides many times, side effects included, in random order, until the\n"
        "interval decides or the budget ends. Each method that gained or lost gets its part\n"
        "of the change, with what differs in its IL and in its compiled code. Recordings\n"
        "are compared by their shares, and give no ratio.",
    .examples =
        "  jitscope diff --metric 'batch_us=([0-9.]+)' 'dotnet old/app.dll' 'dotnet new/app.dll'\n"
        "  jitscope diff --base origin/main --max-ratio 1.05 --markdown --bdn Bench.csproj\n"
        "  jitscope diff --base HEAD --build 'dotnet build -c Release -o out' -- dotnet "
        "out/app.dll\n"
        "  jitscope diff --html diff.html monday.rec friday.rec\n",
    .run = diff_run,
};
