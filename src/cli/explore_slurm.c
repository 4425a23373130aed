#include "cli/explore_slurm.h"

#include "cli/progress.h"
#include "cluster/slurm.h"
#include "host/interrupt.h"
#include "host/paths.h"
#include "run/subject.h"

static void add_text(GStrvBuilder *words, const char *option, const char *value)
{
    g_autofree char *word = g_strconcat(option, "=", value, NULL);
    if (value)
        g_strv_builder_add(words, word);
}

/* Every digit counts, since some options are part of the key under which a task stores its work. */
static void add_number(GStrvBuilder *words, const char *option, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    add_text(words, option, g_ascii_dtostr(text, sizeof text, value));
}

static char **task_arguments(const Subject *any, const SlurmFlags *flags,
                             const ExploreOptions *options)
{
    g_autofree char *executable = paths_executable();
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, executable, "explore", options->fresh ? "--fresh" : NULL, NULL);
    if (flags->no_overlap)
        g_strv_builder_add(words, "--no-overlap");
    add_text(words, "--bdn", any->directory);
    add_text(words, "--goal", goal_name(options->goal));
    add_text(words, "--vary", flags->vary);
    g_autofree char *from = flags->from ? g_canonicalize_filename(flags->from, NULL) : NULL;
    add_text(words, "--from", from);
    add_text(words, "--method", options->method);
    if (options->top > 0)
        add_number(words, "--top", options->top);
    if (options->threshold > 0)
        add_number(words, "--threshold", options->threshold);
    add_number(words, "--budget", options->budget);
    add_number(words, "--timeout", flags->timeout);
    add_number(words, "--seed", options->seed);
    return g_strv_builder_end(words);
}

bool explore_on_slurm(Store *store, const GPtrArray *subjects, const SlurmFlags *flags,
                      const ExploreOptions *options, GArray *ids, guint *trials, GError **error)
{
    g_autoptr(Progress) progress = progress_new();
    g_auto(GStrv) task_argv = task_arguments(subjects->pdata[0], flags, options);
    SlurmRequest request = {
        .store = store,
        .subjects = subjects,
        .options = options,
        .task_argv = (const char *const *)task_argv,
        .sbatch_options = flags->sbatch_options,
        .progress = progress,
    };
    bool finished = slurm_explore(&request, ids, trials, error);
    if (interrupt_signal() != 0)
        progress_note(progress, "Stopped. Finished trials are in %s, and the same command resumes.",
                      store_folder(store));
    return finished;
}
