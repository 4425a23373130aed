/* Serves each request of the search, and decides whom to blame when a server fails: a variant is
 * charged only with what happens to it twice. A running process gets no second try. */
#include "service/tuner.h"

#include "decision/vary.h"
#include "host/clock.h"
#include "host/error.h"
#include "service/tuner_private.h"
#include "stats/spell.h"

#include <math.h>

static const double MEMORY_GRAIN = 1e5; /* it is an estimate */
static const double TURNS_SECONDS = 1.5, CHECK_SECONDS = 2;

enum {
    MOST_MISHAPS = 3,
};

void tuner_stop_service(Tuner *tuner)
{
    sample_clock_follow(tuner->swapper.clock, NULL);
    g_clear_pointer(&tuner->swapper.service, service_free);
}

bool tuner_open_service(Tuner *tuner, GError **error)
{
    guint kinds = tuner->options.kinds ? tuner->options.kinds : vary_default();
    ServiceOptions options = {.with_knobs = vary_has_kind(kinds, DECISION_KNOB) ||
                                            vary_has_kind(kinds, DECISION_SELECT) ||
                                            vary_has_kind(kinds, DECISION_UNROLL) ||
                                            vary_has_kind(kinds, DECISION_GUARD),
                              .learns_inputs = !tuner->preparation,
                              .show_output = tuner->options.show_output};
    Service *service = tuner->subject.pid ? service_attach(tuner->subject.pid, options, error)
                                          : service_launch(tuner->subject.subject, options, error);
    tuner->swapper.service = service;
    if (service)
        sample_clock_follow(tuner->swapper.clock, service->recorder);
    return service != NULL;
}

bool tuner_start(Tuner *tuner, bool fresh, const Variant *const *variants, Measurement *result,
                 GError **error)
{
    Swapper *swapper = &tuner->swapper;
    *result = (Measurement){0};
    if (fresh && !tuner->subject.pid)
        tuner_stop_service(tuner);
    if (swapper->service)
        return true;
    double start = clock_now_seconds();
    if (!tuner_open_service(tuner, error) ||
        !survey_await_warm(swapper, &tuner->options, variants, result, error))
        return false;
    if (result->outcome != OUTCOME_OK) {
        tuner_stop_service(tuner);
        return true;
    }
    if (!tuner->subject.pid)
        tuner->workload.pair_seconds = clock_now_seconds() - start + TURNS_SECONDS;
    return service_prepare(swapper->service, error);
}

typedef struct {
    const Variant *const *variants, *const *others; /* the second for a pair */
    BuildReport *report;
    Measurement *results;   /* one, or two for a pair */
    Measurement *by_method; /* for a slice, whose `results` only tell of a failure */
} Request;

typedef bool Attempt(Tuner *tuner, const Request *request, GError **error);

static bool build_attempt(Tuner *tuner, const Request *request, GError **error)
{
    Measurement *result = request->results;
    return tuner_start(tuner, false, request->variants, result, error) &&
           (result->outcome != OUTCOME_OK || !tuner_check_memory(tuner, result) ||
            swap_build(&tuner->swapper, request->variants, request->report, result, error));
}

static bool slice_attempt(Tuner *tuner, const Request *request, GError **error)
{
    Measurement started;
    if (!tuner_start(tuner, false, request->variants, &started, error))
        return false;
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        request->by_method[i] = started;
    return started.outcome != OUTCOME_OK ||
           tuner_slice_each(tuner, request->variants, request->by_method, error);
}

static bool pair_attempt(Tuner *tuner, const Request *request, GError **error)
{
    const Variant *const *const sides[] = {request->variants, request->others};
    return pair_measure(tuner, sides, request->results, error);
}

static bool check_attempt(Tuner *tuner, const Request *request, GError **error)
{
    return winner_check(tuner, request->variants, request->results, error);
}

static bool process_end_explain(const Tuner *tuner, GError *failure, GError **error)
{
    const char *varied = tuner->swapper.on_trial;
    if (!varied)
        return error_set(error, failure->code, "%s, while it ran its own code.", failure->message);
    return error_set(error, failure->code,
                     "%s, during a trial of %s. If nothing else ended it, that may be a bug in the "
                     "JIT or in jitscope.",
                     failure->message, varied);
}

static bool serve(Tuner *tuner, Attempt *attempt, const Request *request, GError **error)
{
    bool first_varies = !variants_are_default(request->variants, tuner_method_count(tuner));
    bool varies =
        first_varies ||
        (request->others && !variants_are_default(request->others, tuner_method_count(tuner)));
    for (guint tries = 1;; tries++) {
        g_autoptr(GError) failure = NULL;
        if (attempt(tuner, request, &failure))
            return true;
        const Service *service = tuner->swapper.service;
        if (service && service->is_over && tuner->subject.pid)
            return process_end_explain(tuner, failure, error);
        if (!service || !service->is_over || tuner->mishaps == MOST_MISHAPS ||
            (tries > 1 && (!varies || service->recompiled == 0))) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        Outcome outcome = service->run->finished ? OUTCOME_CRASHED : OUTCOME_MISCOMPILED;
        failure->message[strcspn(failure->message, "\n")] = '\0';
        tuner_stop_service(tuner);
        if (tries > 1) {
            tuner->mishaps--;
            request->results[0] = (Measurement){0};
            return measurement_fail(&request->results[!first_varies], outcome, "%s",
                                    failure->message);
        }
        tuner->mishaps++;
        doubts_add(tuner->workload.doubts, "flaky-trial",
                   "A server was started again, after this: %s", failure->message);
    }
}

static bool tuner_build(Workload *workload, guint method, const Variant *variant, Build *build,
                        GError **error)
{
    Tuner *tuner = (Tuner *)workload;
    g_autofree const Variant **variants = tuner_variants_of_one(tuner, method, variant);
    g_auto(BuildReport) report = {.build = build};
    Measurement result;
    build->perf_score = NAN;
    if (!serve(tuner, build_attempt, &(Request){variants, NULL, &report, &result}, error))
        return false;
    build->outcome = result.outcome;
    g_strlcpy(build->detail, result.detail, sizeof build->detail);
    if (variant_size(variant) > 0 || result.outcome != OUTCOME_OK)
        return true;
    WorkloadMethod *about = workload->methods->pdata[method];
    g_free(about->plan_target);
    about->plan_target = g_steal_pointer(&report.plan_target);
    tuner->differs[method] = report.shape != tuner_method(tuner, method)->live_shape;
    return vary_check_available(tuner->options.kinds, report.unavailable, workload->doubts, error);
}

static bool tuner_slice_one(Workload *workload, guint method, const Variant *variant,
                            Measurement *result, GError **error)
{
    Tuner *tuner = (Tuner *)workload;
    g_autofree const Variant **variants = tuner_variants_of_one(tuner, method, variant);
    g_autofree Measurement *all = g_new0(Measurement, tuner_method_count(tuner));
    *result = (Measurement){0};
    if (!serve(tuner, slice_attempt, &(Request){variants, .results = result, .by_method = all},
               error))
        return false;
    if (result->outcome == OUTCOME_OK)
        *result = all[method];
    return true;
}

/* After a failure each variant is tried alone, to find whose it was. */
static bool tuner_slice_together(Workload *workload, const Variant *const *variants,
                                 Measurement *results, GError **error)
{
    Tuner *tuner = (Tuner *)workload;
    Measurement failure = {0};
    if (!serve(tuner, slice_attempt,
               &(Request){variants, .results = &failure, .by_method = results}, error))
        return false;
    for (guint i = 0; i < tuner_method_count(tuner) && failure.outcome != OUTCOME_OK; i++) {
        bool is_suspect = variants[i] && variant_size(variants[i]) > 0;
        if (is_suspect && !tuner_slice_one(workload, i, variants[i], &results[i], error))
            return false;
        if (!is_suspect || !outcome_is_failure(results[i].outcome))
            measurement_fail(&results[i], OUTCOME_VOID, "the trial of another method went wrong");
    }
    return true;
}

static bool tuner_confirm(Workload *workload, const Variant *const *const sides[2],
                          Measurement results[2], GError **error)
{
    return serve((Tuner *)workload, pair_attempt, &(Request){sides[0], sides[1], NULL, results},
                 error);
}

static bool tuner_check(Workload *workload, const Variant *const *variants, Measurement *result,
                        GError **error)
{
    return serve((Tuner *)workload, check_attempt, &(Request){variants, .results = result}, error);
}

/* Memory is spent as time is, so that the search leaves a confirmation its part of both. */
static double tuner_now(Workload *workload)
{
    const Tuner *tuner = (const Tuner *)workload;
    return fmax(clock_now_seconds(),
                tuner->opened_at + tuner->options.budget * tuner_memory(tuner) / TOLL_MOST_BYTES);
}

static char *account_text(const Tuner *tuner)
{
    const Toll *toll = &tuner->swapper.toll;
    return g_strdup_printf(
        "%u swaps left about %s of memory in process %d, of the %s allowed. Callers waited %s at "
        "most for one, and %u %s withdrawn as clearly slower.",
        toll->swaps, spell_size(ceil(tuner_memory(tuner) / MEMORY_GRAIN) * MEMORY_GRAIN).text,
        tuner->subject.pid, spell_size(TOLL_MOST_BYTES).text,
        spell_duration(toll->longest_stall).text, toll->withdrawn,
        toll->withdrawn == 1 ? "variant was" : "variants were");
}

static bool winners_keep(Tuner *tuner, const Variant *const *winners, GError **error)
{
    Measurement result;
    if (!swap_keep(&tuner->swapper, winners, &result, error))
        return false;
    if (result.outcome == OUTCOME_OK)
        doubts_add(
            tuner->workload.doubts, "kept",
            "Process %d keeps the winner until it ends. --plan writes it for the next start.",
            tuner->subject.pid);
    return result.outcome == OUTCOME_OK ||
           error_set(error, JITSCOPE_ERROR_FAILED,
                     "the winner could not be kept, and process %d has its own code: %s",
                     tuner->subject.pid, result.detail);
}

static bool tuner_leave(Workload *workload, const Variant *const *winners, GError **error)
{
    Tuner *tuner = (Tuner *)workload;
    if (!tuner->subject.pid)
        return true;
    bool keeps = winners && tuner->subject.keep;
    if (keeps && !winners_keep(tuner, winners, error))
        return false;
    g_autofree char *account = account_text(tuner);
    doubts_add(workload->doubts, "cost", "%s%s%s", account,
               keeps ? "" : " The process has its own code again.",
               winners && !keeps ? " --keep leaves a winner in place." : "");
    return tuner->has_left = true;
}

static void tuner_free(Workload *workload)
{
    Tuner *tuner = (Tuner *)workload;
    const Service *service = tuner->swapper.service;
    if (tuner->subject.pid && service && !service->is_over && !tuner->has_left &&
        tuner->swapper.toll.swaps > 0) {
        g_autofree char *account = account_text(tuner);
        progress_note(tuner->options.progress, "%s The process gets its own code back.", account);
    }
    tuner_stop_service(tuner);
    sample_clock_free(tuner->swapper.clock);
    catalog_free(tuner->swapper.catalog);
    g_free(tuner->swapper.usual_shares);
    g_free(tuner->swapper.on_trial);
    preparation_free(tuner->preparation);
    variant_free(tuner->none);
    g_free(tuner->scales);
    g_free(tuner->differs);
    g_hash_table_unref(tuner->strikes);
    g_hash_table_unref(tuner->witnesses);
    g_ptr_array_unref(workload->methods);
    doubts_free(workload->doubts);
    g_bytes_unref(workload->preparation);
    g_free(tuner);
}

static Tuner *tuner_new(TunerOptions subject, const LabOptions *options)
{
    static const WorkloadOps ops = {
        .now = tuner_now,
        .build = tuner_build,
        .slice = tuner_slice_one,
        .confirm = tuner_confirm,
        .free = tuner_free,
        .check = tuner_check,
        .slice_together = tuner_slice_together,
        .leave = tuner_leave,
    };
    Tuner *tuner = g_new(Tuner, 1);
    double now = clock_now_seconds();
    *tuner = (Tuner){
        .workload = {.ops = &ops,
                     .methods =
                         g_ptr_array_new_with_free_func((GDestroyNotify)workload_method_free),
                     .unit = "",
                     .check_seconds = CHECK_SECONDS,
                     .pair_seconds = TURNS_SECONDS,
                     .live = true,
                     .doubts = doubts_new()},
        .subject = subject,
        .options = *options,
        .swapper = {.usual_shares = g_new0(double, LAB_MOST_METHODS),
                    .clock = sample_clock_new(),
                    .catalog = catalog_new(),
                    .deadline = now + options->budget,
                    .progress = options->progress},
        .none = variant_new(),
        .opened_at = now,
        .scales = g_new0(double, LAB_MOST_METHODS),
        .differs = g_new0(bool, LAB_MOST_METHODS),
        .strikes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .witnesses =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)witness_free),
    };
    return tuner;
}

Workload *tuner_open(TunerOptions subject, const LabOptions *options, char **skipped,
                     GError **error)
{
    Tuner *tuner = tuner_new(subject, options);
    g_autoptr(Workload) workload = &tuner->workload;
    return tuner_prepare(tuner, skipped, error) ? g_steal_pointer(&workload) : NULL;
}

/* The JIT makes such choices in every program, by its profile or by an attribute. The other kinds
 * take a second copy of it, or have it do what its heuristics never would. */
static guint gentle_kinds(void)
{
    return decision_kind(DECISION_INLINE)->refusing.bit | decision_kind(DECISION_CSE)->refusing.bit;
}

bool tuner_fit_kinds(bool is_running, guint *kinds, GError **error)
{
    guint recompile = decision_kind(DECISION_RECOMPILE)->adding.bit;
    if (*kinds == 0)
        *kinds = is_running ? gentle_kinds() : vary_default();
    if (is_running && *kinds & ~vary_default())
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "experimental settings can miscompile, so they are never tried in a "
                         "running process. Try them on a test server, with --load");
    *kinds &= ~recompile;
    return *kinds != 0 ||
           error_set(error, JITSCOPE_ERROR_USAGE,
                     "--vary recompile is not for a service. `jitscope reprofile` compiles a "
                     "method again in a running process");
}

char *tuner_announce(TunerOptions subject, const LabOptions *options)
{
    return g_strdup_printf(
        "For up to %g s, process %d is sampled and its hot methods are recompiled %s. That is "
        "paced to cost about %.0f%% of its speed, and leaves up to %s in it. %s",
        options->budget, subject.pid,
        options->kinds & ~gentle_kinds() ? "in the ways that --vary names"
                                         : "with other inlines and fewer CSEs",
        100 * (TOLL_SHARE + TOLL_OF_COUNTING), spell_size(TOLL_MOST_BYTES).text,
        subject.keep ? "A confirmed winner stays. Otherwise its own code comes back, even if "
                       "jitscope is killed."
                     : "Its own code comes back at the end, even if jitscope is killed.");
}
