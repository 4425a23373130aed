#include "cli/subject_options.h"

#include "bdn/bdn.h"
#include "cli/progress.h"
#include "host/error.h"

GOptionEntry *subject_options_table(SubjectOptions *options)
{
    /* As file names, values arrive byte for byte in any locale. */
    const GOptionEntry table[] = {
        {"metric", 0, 0, G_OPTION_ARG_FILENAME, &options->metric,
         "Take timings from the output lines that match; the first group is the number", "REGEX"},
        {"higher-is-better", 0, 0, G_OPTION_ARG_NONE, &options->higher_is_better,
         "The metric is a rate, not a cost", NULL},
        {"lower-is-better", 0, 0, G_OPTION_ARG_NONE, &options->lower_is_better,
         "The metric is a cost, though its line looks like a rate", NULL},
        {"bdn", 0, 0, G_OPTION_ARG_FILENAME, &options->bdn,
         "Measure a BenchmarkDotNet suite: a project, its folder or a built assembly", "PROJECT"},
        {"filter", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->filters,
         "Only the benchmarks whose full name matches; may be repeated", "GLOB"},
        {"framework", 0, 0, G_OPTION_ARG_FILENAME, &options->framework,
         "Build the suite for this target framework (default: its newest)", "TFM"},
        {"bdn-arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->bdn_args,
         "Pass an argument to the suite, as in --bdn-arg=--anyCategories; may be repeated", "ARG"},
        {0},
    };
    return g_memdup2(table, sizeof table);
}

Better subject_options_better(const SubjectOptions *options)
{
    return options->higher_is_better  ? BETTER_HIGHER
           : options->lower_is_better ? BETTER_LOWER
                                      : BETTER_UNSTATED;
}

bool subject_options_check(const SubjectOptions *options, const char *const *command,
                           GError **error)
{
    bool has_command = command && command[0];
    const char *wrong = NULL;
    if (options->bdn && has_command)
        wrong = "give either --bdn PROJECT or -- COMMAND, not both";
    else if (!options->bdn && !has_command)
        wrong = "nothing to measure: give -- COMMAND, or --bdn PROJECT";
    else if (options->bdn && options->metric)
        wrong = "--metric is for a command: a benchmark is timed by BenchmarkDotNet";
    else if (!options->bdn && (options->filters || options->framework || options->bdn_args))
        wrong = "--filter, --framework and --bdn-arg need --bdn PROJECT";
    else if (options->higher_is_better && options->lower_is_better)
        wrong = "choose one of --higher-is-better and --lower-is-better";
    else if (subject_options_better(options) && !options->metric)
        wrong = "--higher-is-better and --lower-is-better need --metric";
    return !wrong || error_set(error, JITSCOPE_ERROR_USAGE, "%s", wrong);
}

GPtrArray *subject_options_load(const SubjectOptions *options, const char *const *command,
                                GError **error)
{
    if (!subject_options_check(options, command, error))
        return NULL;
    g_autoptr(Progress) progress = progress_new();
    if (options->bdn) {
        BdnRequest request = {
            .path = options->bdn,
            .filters = (const char *const *)options->filters,
            .framework = options->framework,
            .arguments = (const char *const *)options->bdn_args,
            .cache_folder = options->suites_folder,
            .progress = progress,
        };
        return bdn_load(&request, error);
    }

    Better better = subject_options_better(options);
    g_autoptr(Subject) subject = subject_new_command(command, options->metric, better, error);
    if (!subject || !subject_build(subject, better, progress, error))
        return NULL;
    if (subject->uncached)
        progress_note(progress, "%s", subject->uncached);
    GPtrArray *subjects = g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
    g_ptr_array_add(subjects, g_steal_pointer(&subject));
    return subjects;
}

void subject_options_clear(SubjectOptions *options)
{
    g_free(options->metric);
    g_free(options->bdn);
    g_strfreev(options->filters);
    g_free(options->framework);
    g_strfreev(options->bdn_args);
    *options = (SubjectOptions){0};
}
