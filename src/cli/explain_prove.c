#include "cli/explain_prove.h"

#include "cli/progress.h"
#include "explore/conclusion.h"
#include "explore/explore.h"
#include "explore/leads/proof.h"
#include "explore/sharing.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "lab/lab.h"
#include "report/format/text.h"

#include <math.h>

#define DEFAULT_BUDGET 60
/* Of a method that a finding points at. Giving one also keeps small methods beside a large one. */
#define PROOF_LEAST_SHARE 0.01

typedef struct {
    Subject *subject;
    LabOptions options;
} Work;

GOptionEntry *proving_table(Proving *proving)
{
    const GOptionEntry table[] = {
        {"prove", 0, 0, G_OPTION_ARG_NONE, &proving->wanted,
         "Measure what the JIT could gain at each finding; runs the command many times", NULL},
        {"budget", 0, 0, G_OPTION_ARG_DOUBLE, &proving->budget,
         "The most time for --prove, for each benchmark (default: " G_STRINGIFY(DEFAULT_BUDGET) ")",
         "SECONDS"},
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &proving->folder,
         "Keep the results of --prove here (default: " STORE_DEFAULT_FOLDER ")", "DIR"},
        G_OPTION_ENTRY_NULL};
    return g_memdup2(table, sizeof table);
}

bool proving_open(Proving *proving, bool can_rerun, GError **error)
{
    const char *fault = NULL;
    if (!proving->wanted && (proving->budget != 0 || proving->folder))
        fault = "--budget and --store need --prove";
    else if (proving->wanted && !can_rerun)
        fault = "--prove runs the program again, so it needs -- COMMAND or --bdn. For a running "
                "process there is jitscope explore -p";
    else if (!(proving->budget >= 0 && isfinite(proving->budget)))
        fault = "--budget takes a number of seconds above 0";
    else if (proving->folder && !*proving->folder)
        fault = "--store takes a folder";
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
    if (!proving->wanted)
        return true;
    proving->budget = proving->budget > 0 ? proving->budget : DEFAULT_BUDGET;
    proving->store =
        store_open(proving->folder ? proving->folder : STORE_DEFAULT_FOLDER, STORE_WRITE, error);
    return proving->store != NULL;
}

static Workload *work_open(GBytes *preparation, char **skipped, void *data, GError **error)
{
    Work *work = data;
    work->options.preparation = preparation;
    return lab_open(work->subject, &work->options, skipped, error);
}

static Result *leads_explore(const Proving *proving, Subject *subject, Leads *leads, bool quiet,
                             GError **error)
{
    g_autoptr(Progress) progress = quiet ? NULL : progress_new();
    ExploreOptions options = {.threshold = PROOF_LEAST_SHARE,
                              .budget = proving->budget,
                              .seed = g_random_int(),
                              .family = proving->family};
    Work work = {subject,
                 {.min_share = options.threshold,
                  .budget = options.budget,
                  .seed = options.seed,
                  .progress = progress,
                  .admits = leads_admit,
                  .data = leads}};
    ExploreJob job = {subject->name,     subject->key,    subject->machine,
                      subject->uncached, work_open,       &work,
                      progress,          subject->inputs, leads};
    ExploreOutcome outcome;
    interrupt_catch();
    return explore_run(proving->store, &job, &options, &outcome, error)
               ? result_load_shareable(proving->store, outcome.id, error)
               : NULL;
}

bool proving_run(Proving *proving, Subject *subject, Explanation *explanation, bool all, bool quiet,
                 GError **error)
{
    g_autoptr(Leads) leads = leads_new(true);
    leads_take(leads, explanation, all);
    g_autoptr(Result) result = NULL;
    if (leads->items->len > 0 && !(result = leads_explore(proving, subject, leads, quiet, error)))
        return false;
    proofs_give(explanation, leads, result);
    for (guint i = 0; result && i < result->methods->len; i++)
        proving->winners += result_method(result, i)->verdict != VERDICT_NONE;
    if (result && result->exploration->status == STATUS_FAILED && !proving->failure)
        proving->failure = g_strdup(result->exploration->reason);
    return true;
}

bool proving_finish(const Proving *proving, bool quiet, GError **error)
{
    g_autofree char *folder = proving->folder ? g_shell_quote(proving->folder) : NULL;
    if (proving->winners > 0 && !quiet)
        text_print(stderr, TEXT_PLAIN,
                   "To keep the gain: jitscope show%s%s --patch FILE --plan FILE\n",
                   folder ? " --store " : "", folder ? folder : "");
    return !proving->failure || error_set(error, JITSCOPE_ERROR_FAILED,
                                          "cannot prove the findings: %s", proving->failure);
}

void proving_clear(Proving *proving)
{
    store_close(proving->store);
    g_free(proving->folder);
    g_free(proving->failure);
}
