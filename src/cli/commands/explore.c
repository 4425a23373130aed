/* jitscope explore: vary the JIT's decisions in each subject's hot method, and report from the
 * store. */
#include "explore/explore.h"
#include "cli/command.h"
#include "cli/explore_from.h"
#include "cli/explore_outputs.h"
#include "cli/explore_service.h"
#include "cli/explore_slurm.h"
#include "cli/progress.h"
#include "cli/subject_options.h"
#include "cluster/shard.h"
#include "cluster/slurm_queue.h"
#include "decision/vary.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "lab/lab.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_BUDGET 60
#define NOT_GIVEN G_MININT

typedef struct {
    char *vary, *goal, *method, *store, *shard, *from;
    double budget, threshold, timeout;
    int top;
    gint64 seed;
    bool fresh, show_output, slurm, overlap, no_overlap;
    char **slurm_args;
    ServiceFlags service;
} Flags;

static void flags_clear(Flags *flags)
{
    g_free(flags->vary);
    g_free(flags->goal);
    g_free(flags->method);
    g_free(flags->store);
    g_free(flags->shard);
    g_free(flags->from);
    g_strfreev(flags->slurm_args);
    service_flags_clear(&flags->service);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* The work on one subject. */
typedef struct {
    const Flags *flags;
    const ExploreOptions *options;
    Progress *progress;
    Subject *subject;
    guint index, count;
    Leads *leads;
} SubjectWork;

static GOptionEntry *flags_table(Flags *flags)
{
    g_autofree char *vary_help =
        g_strdup_printf("Kinds of decision: %s (default: all)", vary_words());
    const GOptionEntry table[] = {
        {"vary", 0, 0, G_OPTION_ARG_STRING, &flags->vary, g_intern_string(vary_help), "LIST"},
        {"goal", 0, 0, G_OPTION_ARG_STRING, &flags->goal, "What to improve (default: speed)",
         "speed|size"},
        {"method", 0, 0, G_OPTION_ARG_STRING, &flags->method,
         "Explore the method whose name holds this text", "TEXT"},
        {"top", 0, 0, G_OPTION_ARG_INT, &flags->top,
         "Explore this many hot methods (default: as many as the budget allows)", "N"},
        {"threshold", 0, 0, G_OPTION_ARG_DOUBLE, &flags->threshold,
         "Skip a program whose hottest method has a smaller share of the samples", "SHARE"},
        {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &flags->budget,
         "Time for each benchmark, over all runs (default: " G_STRINGIFY(DEFAULT_BUDGET) ")",
         "SECONDS"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &flags->timeout,
         "Count the program as hung after this long without a timing", "SECONDS"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &flags->seed,
         "Seed for the order of trials (default: random)", "N"},
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &flags->store,
         "Keep results here (default: " STORE_DEFAULT_FOLDER ")", "DIR"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &flags->from,
         "Prove this plan's entries again first, as after a runtime update", "PLAN"},
        {"fresh", 0, 0, G_OPTION_ARG_NONE, &flags->fresh, "Start again, whatever the store holds",
         NULL},
        {"show-output", 0, 0, G_OPTION_ARG_NONE, &flags->show_output,
         "Copy the program's output to standard error", NULL},
        {"overlap", 0, 0, G_OPTION_ARG_NONE, &flags->overlap,
         "Confirm with two processes alive at once, even if they use files or sockets", NULL},
        {"no-overlap", 0, 0, G_OPTION_ARG_NONE, &flags->no_overlap,
         "Never have two processes of the program alive at once", NULL},
        {"shard", 0, 0, G_OPTION_ARG_STRING, &flags->shard, "Explore only part I of N of the suite",
         "I/N"},
        {"slurm", 0, 0, G_OPTION_ARG_NONE, &flags->slurm,
         "Explore each benchmark as a Slurm job, on a node of its own", NULL},
        {"slurm-arg", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags->slurm_args,
         "Pass an option to sbatch, as in --slurm-arg=--partition=quiet; may be repeated", "ARG"},
        G_OPTION_ENTRY_NULL};
    return g_memdup2(table, sizeof table);
}

static const char *flags_fault(const Flags *flags, const SubjectOptions *subject)
{
    if (flags->goal && g_ascii_strcasecmp(flags->goal, "speed") != 0 &&
        g_ascii_strcasecmp(flags->goal, "size") != 0)
        return "--goal takes speed or size";
    if (!(flags->budget > 0 && isfinite(flags->budget)))
        return "--budget takes a number of seconds above 0";
    if (!(flags->timeout > 0 && isfinite(flags->timeout)))
        return "--timeout takes a number of seconds above 0";
    if (flags->threshold != NOT_GIVEN && !(flags->threshold >= 0 && flags->threshold <= 1))
        return "--threshold takes a share from 0 to 1, such as 0.1 for 10%";
    if (flags->top != NOT_GIVEN && (flags->top < 1 || flags->top > LAB_MOST_METHODS))
        return "--top takes a number of methods from 1 to " G_STRINGIFY(LAB_MOST_METHODS);
    if (flags->method && !*flags->method)
        return "--method takes a part of a method's name";
    if (flags->store && !*flags->store)
        return "--store takes a folder";
    if (flags->overlap && flags->no_overlap)
        return "give --overlap or --no-overlap, not both";
    if (flags->overlap && service_flags_are_given(&flags->service))
        return "a service runs once at a time, so it takes no --overlap";
    if (flags->show_output && service_flags_attach(&flags->service))
        return "--show-output cannot show what a running process prints, so it takes no -p";
    if (flags->shard && !subject->bdn)
        return "--shard splits a suite, so it needs --bdn";
    if (flags->slurm && !subject->bdn)
        return "--slurm spreads a suite over a cluster, so it needs --bdn";
    if (flags->slurm && flags->shard)
        return "--slurm splits the suite by itself, so it takes no --shard";
    if (flags->slurm && flags->show_output)
        return "--show-output cannot show what runs on other machines, so it takes no --slurm";
    if (flags->slurm_args && !flags->slurm)
        return "--slurm-arg needs --slurm";
    return NULL;
}

static bool options_from_flags(ExploreOptions *options, const Flags *flags,
                               const SubjectOptions *subject, GError **error)
{
    const char *fault = flags_fault(flags, subject);
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
    *options = (ExploreOptions){
        .goal =
            flags->goal && g_ascii_strcasecmp(flags->goal, "size") == 0 ? GOAL_SIZE : GOAL_SPEED,
        .method = flags->method,
        .top = flags->top == NOT_GIVEN ? 0 : (guint)flags->top,
        .threshold = flags->threshold == NOT_GIVEN ? 0 : fmax(flags->threshold, G_MINDOUBLE),
        .budget = flags->budget,
        .seed = (guint32)flags->seed,
        .fresh = flags->fresh,
    };
    /* A name means one method. The sizes of several would add up to nothing of use. */
    if (!options->top && (options->method || options->goal == GOAL_SIZE))
        options->top = 1;
    return !flags->vary || vary_parse(flags->vary, &options->kinds, error);
}

static Workload *work_open(GBytes *preparation, char **skipped, void *data, GError **error)
{
    SubjectWork *work = data;
    LabOptions options = {
        .method = work->options->method,
        .min_share = work->options->threshold,
        .top = work->options->top,
        .kinds = work->options->kinds,
        .budget = work->options->budget,
        .timeout = work->flags->timeout,
        .seed = work->options->seed,
        .show_output = work->flags->show_output,
        .overlap = work->flags->overlap      ? OVERLAP_ALWAYS
                   : work->flags->no_overlap ? OVERLAP_NEVER
                                             : OVERLAP_IF_SAFE,
        .untimed = work->options->goal == GOAL_SIZE,
        .preparation = preparation,
        .progress = work->progress,
        .surveyed = work->options->goal == GOAL_SPEED ? leads_find : NULL,
        .data = work->leads,
    };
    if (service_flags_are_given(&work->flags->service))
        return service_flags_open(&work->flags->service, work->subject, &options, skipped, error);
    return lab_open(work->subject, &options, skipped, error);
}

/* A suite can take hours, and its report comes at the end. Any error will come up again there. */
static void work_conclude(const SubjectWork *work, Store *store, gint64 id)
{
    g_autoptr(Result) result = result_load(store, id, NULL);
    if (result)
        progress_note(work->progress, "%u/%u %s: %s", work->index + 1, work->count,
                      work->subject->name, result->conclusion);
}

static bool explore_here(Store *store, const GPtrArray *subjects, const Flags *flags,
                         const ExploreOptions *options, GArray *ids, guint *trials, GError **error)
{
    g_autoptr(Progress) progress = progress_new();
    for (guint i = 0; i < subjects->len; i++) {
        Subject *subject = g_ptr_array_index(subjects, i);
        g_autoptr(Leads) leads = leads_new(false);
        SubjectWork work = {flags, options, progress, subject, i, subjects->len, leads};
        ExploreJob job = {subject->name,     subject->key,    subject->machine,
                          subject->uncached, work_open,       &work,
                          progress,          subject->inputs, leads};
        progress_part(progress, i, subjects->len, subject->name);
        ExploreOutcome outcome;
        if (!explore_run(store, &job, options, &outcome, error)) {
            if (interrupt_signal() != 0 && !service_flags_attach(&flags->service))
                progress_note(progress,
                              "Stopped. Finished trials are in %s, and the same command resumes.",
                              store_folder(store));
            return false;
        }
        g_array_append_val(ids, outcome.id);
        *trials += outcome.trials;
        if (subjects->len > 1 && outcome.trials > 0)
            work_conclude(&work, store, outcome.id);
    }
    if (*trials == 0 && subjects->len > 0 && !service_flags_attach(&flags->service) &&
        isatty(STDERR_FILENO))
        progress_note(progress, "Nothing new was measured. A larger --budget continues a search, "
                                "and --fresh starts again.");
    return true;
}

/* The results are written by now. A lone failure is also the command's own error. */
static bool refuse_failures(Store *store, const GArray *ids, const SuiteTally *tally,
                            GError **error)
{
    if (tally->failed == 0)
        return true;
    if (ids->len > 1)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%u of %u benchmarks failed. The same command tries them again.",
                         tally->failed, ids->len);
    g_autoptr(Result) result = result_load(store, g_array_index(ids, gint64, 0), error);
    return result && error_set(error, JITSCOPE_ERROR_FAILED, "%s", result->exploration->reason);
}

static bool explore_all(const Flags *flags, SubjectOptions *subject, const char *const *program,
                        ExploreOutputs *outputs, GError **error)
{
    ExploreOptions options;
    Shard shard = {1, 1};
    if (!options_from_flags(&options, flags, subject, error) ||
        !service_flags_check(&flags->service, subject, program, &options, error) ||
        (flags->shard && !shard_parse(flags->shard, &shard, error)) ||
        (flags->slurm && !queue_check(error)))
        return false;
    g_autoptr(Plan) from = NULL;
    if (flags->from && !(options.from = from = explore_from_load(flags->from, error)))
        return false;
    interrupt_catch();
    if (!explore_outputs_open(outputs, error))
        return false;
    g_autoptr(Store) store =
        store_open(flags->store ? flags->store : STORE_DEFAULT_FOLDER, STORE_WRITE, error);
    /* The store is what a cluster shares. */
    g_autofree char *suites =
        store && flags->slurm ? g_build_filename(store_folder(store), "suites", NULL) : NULL;
    subject->suites_folder = suites;
    g_autoptr(GPtrArray) subjects =
        store ? service_flags_load(&flags->service, subject, program, error) : NULL;
    if (!subjects)
        return false;
    options.family = subjects->len;
    shard_select(&shard, subjects);

    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(gint64));
    guint trials = 0;
    SuiteTally tally = {0};
    SlurmFlags slurm = {flags->vary, flags->timeout, flags->no_overlap,
                        (const char *const *)flags->slurm_args, flags->from};
    return (flags->slurm ? explore_on_slurm(store, subjects, &slurm, &options, ids, &trials, error)
                         : explore_here(store, subjects, flags, &options, ids, &trials, error)) &&
           (!from || flags->shard || explore_from_review(from, store, ids, error)) &&
           explore_outputs_write(outputs, store, ids, trials, &tally, error) &&
           refuse_failures(store, ids, &tally, error);
}

static int explore_command(const Command *command, char **arguments, GError **error)
{
    g_auto(Flags) flags = {
        .budget = DEFAULT_BUDGET,
        .threshold = NOT_GIVEN,
        .timeout = LAB_DEFAULT_TIMEOUT,
        .top = NOT_GIVEN,
        .seed = g_random_int(),
        .service = SERVICE_FLAGS_INIT,
    };
    g_auto(SubjectOptions) subject = {0};
    g_auto(ExploreOutputs) outputs = {.failures_are_errors = true};
    g_autofree GOptionEntry *own = flags_table(&flags);
    g_autofree GOptionEntry *subject_table = subject_options_table(&subject);
    g_autofree GOptionEntry *output_table = explore_outputs_table(&outputs);
    g_autofree GOptionEntry *server_table = server_flags_table(&flags.service.server);
    g_autofree GOptionEntry *service_table = service_flags_table(&flags.service);
    const GOptionEntry *const tables[] = {subject_table, server_table, service_table,
                                          own,           output_table, NULL};
    g_auto(CommandLine) line = {0};
    bool done = command_parse(command, arguments, tables, &line, error) &&
                command_refuse_words(&line, error) &&
                explore_all(&flags, &subject, (const char *const *)line.program, &outputs, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_explore = {
    .name = "explore",
    .summary = "Find by experiment what the JIT should have done with a hot method",
    .usage = "([--ready REGEX --load COMMAND] -- COMMAND... | -p PID | --bdn PROJECT)",
    .description = "Works down the hot methods, compiles each with other CSEs, inlines and JIT\n"
                   "settings, and times each variant against the default. A variant is called a\n"
                   "winner only after fresh processes confirm it.\n\n"
                   "The command is run many times, side effects included.\n\n"
                   "A server, or with -p a running process, is measured by its CPU time for equal\n"
                   "work. A running process is confirmed in place, and gets its own code back\n"
                   "unless --keep is given.\n\n"
                   "Results are kept in the store: a rerun measures nothing, a larger --budget\n"
                   "continues the search, and an interrupted run resumes.",
    .examples =
        "  jitscope explore --metric 'batch_us=([0-9.]+)' -- dotnet Workloads.dll peaks 60\n"
        "  jitscope explore --bdn Benchmarks.csproj --filter '*Stencil*' --csv results.csv\n"
        "  jitscope explore --bdn Benchmarks.csproj --slurm --slurm-arg=--partition=quiet\n"
        "  jitscope explore --ready 'listening on: (\\S+)' --load 'wrk -d2s \"$JITSCOPE_READY\"' "
        "-- dotnet Server.dll\n"
        "  jitscope explore -p 4242 --keep --plan plan.json\n"
        "  jitscope explore --goal size --plan plan.json -- dotnet app.dll\n",
    .run = explore_command,
};
