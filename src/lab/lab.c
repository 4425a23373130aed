/* Routes each request of the search to the live process or to a fresh one, and decides whom to
 * blame for a failure: a variant is charged only with what happens to it twice. */
#include "lab/lab.h"

#include "decision/vary.h"
#include "host/clock.h"
#include "host/error.h"
#include "lab/behaviour.h"
#include "lab/fresh.h"
#include "lab/live.h"
#include "lab/overlap.h"
#include "lab/survey.h"
#include "run/yardstick.h"

#include <math.h>

static const double TURNS_SECONDS = 1;

enum {
    TIMINGS_IN_A_PAIR = 6,
    DEFAULT_TRIES = 3,
    MOST_REPEATS = 4,
    MOST_SPEED_REPEATS = 2,
};

typedef struct {
    Workload workload;
    Lab lab;
    Live *live;
    Overlap *overlap;
    char *pattern;
    guint doubts_published;
} LabWorkload;

typedef enum {
    REQUEST_BUILD,
    REQUEST_SLICE,
    REQUEST_CONFIRM
} RequestKind;

typedef struct {
    RequestKind kind;
    guint method;                   /* not for a confirmation */
    const Variant *const *variants; /* by method */
    BuildReport *report;            /* for a build */
} Request;

static guint method_count(const LabWorkload *self)
{
    return self->lab.preparation->methods->len;
}

static WorkloadMethod *method_at(const LabWorkload *self, guint method)
{
    return g_ptr_array_index(self->workload.methods, method);
}

/* Doubts are kept in the preparation, so that a resumed exploration still has them. */
static void publish(LabWorkload *self)
{
    Preparation *preparation = self->lab.preparation;
    self->workload.live = !live_obstacle(self->live, 0);
    self->workload.check_seconds = behaviour_check_seconds(&self->lab);
    const SubjectPace *pace = &preparation->pace;
    uint64_t pair_ns = pace->optimise_ns + pace->settle_ns + TIMINGS_IN_A_PAIR * pace->value_ns;
    self->workload.least_pair_seconds =
        pace->steady ? TURNS_SECONDS + (double)pair_ns / NS_PER_SECOND : 0;
    for (guint i = 0; i < method_count(self); i++)
        method_at(self, i)->joins = /* OSR code needs a process with other settings */
            live_has_clock(self->live, i) && lab_method(&self->lab, i)->tier != TIER_OSR;
    guint doubts = preparation->doubts->len;
    for (guint i = 0; i < method_count(self); i++)
        doubts += lab_method(&self->lab, i)->doubts->len;
    if (self->workload.preparation && doubts == self->doubts_published)
        return;
    self->doubts_published = doubts;
    doubts_merge(self->workload.doubts, preparation->doubts);
    for (guint i = 0; i < method_count(self); i++)
        doubts_merge(method_at(self, i)->doubts, lab_method(&self->lab, i)->doubts);
    g_bytes_unref(self->workload.preparation);
    self->workload.preparation = preparation_save(preparation);
}

static bool attempt(LabWorkload *self, const Request *request, Measurement *result, GError **error)
{
    if (request->kind == REQUEST_CONFIRM)
        return fresh_time(&self->lab, PIN_NONE, request->variants, result, error);
    guint method = request->method;
    bool measurable = request->kind == REQUEST_BUILD || self->lab.preparation->pace.steady ||
                      live_has_clock(self->live, method);
    if (!live_obstacle(self->live, method) && measurable) {
        g_autofree Measurement *results = g_new0(Measurement, method_count(self));
        if (!live_try(self->live, request->variants, request->report, results, error))
            return false;
        *result = results[method];
    }
    const char *obstacle = live_obstacle(self->live, method);
    if (!obstacle && measurable)
        return true;
    if (obstacle && !lab_is_worth_processes(&self->lab, method))
        return measurement_fail(result, OUTCOME_VOID,
                                "its share is too small for trials in a process each, which it "
                                "needs because %s",
                                obstacle);
    if (obstacle)
        doubts_add(lab_method(&self->lab, method)->doubts, "no-swapping",
                   "Each trial took a process of its own, which is slower and noisier than "
                   "swapping code in a live one, because %s.",
                   obstacle);
    live_stop(self->live);
    if (request->kind == REQUEST_SLICE)
        return fresh_time(&self->lab, PIN_REPLAY, request->variants, result, error);
    return fresh_build(&self->lab, request->method, request->variants, request->report, result,
                       error);
}

static bool is_default(const LabWorkload *self, const Request *request)
{
    for (guint i = 0; i < method_count(self); i++)
        if (request->variants[i] && variant_size(request->variants[i]) > 0)
            return false;
    return true;
}

/* A void result is the search's to drop, but without the default's code there is no search. */
static bool is_failure(const Request *request, const Measurement *result, bool of_default)
{
    return outcome_is_failure(result->outcome) ||
           (result->outcome == OUTCOME_VOID && of_default && request->kind == REQUEST_BUILD);
}

static bool serve(LabWorkload *self, const Request *request, Measurement *result, GError **error)
{
    bool of_default = is_default(self, request);
    if (!attempt(self, request, result, error))
        return false;
    /* Waiting out a hang twice would cost much of the budget. */
    int tries = result->outcome == OUTCOME_HUNG ? 1 + of_default : of_default ? DEFAULT_TRIES : 2;
    Measurement first = *result;
    while (is_failure(request, result, of_default) && --tries > 0)
        if (!attempt(self, request, result, error))
            return false;
    /* The search can go on without one of several methods. */
    bool dispensable = result->outcome == OUTCOME_VOID && method_count(self) > 1;
    if (of_default && is_failure(request, result, true) && !dispensable)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "cannot measure the JIT's default code: %s%s --show-output shows what the "
                         "program prints",
                         result->detail, g_str_has_suffix(result->detail, ".") ? "" : ".");
    if (first.outcome > OUTCOME_VOID && result->outcome == OUTCOME_OK)
        doubts_add(self->lab.preparation->doubts, "flaky-trial",
                   "In one trial or more %s. That did not happen again with the same code.",
                   first.detail);
    publish(self);
    return true;
}

static const Variant **variants_of_one(const LabWorkload *self, guint method,
                                       const Variant *variant)
{
    const Variant **variants = g_new0(const Variant *, method_count(self));
    variants[method] = variant;
    return variants;
}

static bool learn_from_default(LabWorkload *self, guint method, BuildReport *report, GError **error)
{
    const HotMethod *hot = lab_method(&self->lab, method);
    g_free(method_at(self, method)->plan_target);
    method_at(self, method)->plan_target = g_steal_pointer(&report->plan_target);
    if (hot->live_shape && report->shape != hot->live_shape)
        doubts_add(hot->doubts, "pinned-code-differs",
                   "The search ran on other code than the first run had: %u bytes under the pinned "
                   "PGO profile, %u under the live one. Wins are confirmed under live PGO.",
                   report->build->code_size, hot->live_size);
    bool usable = vary_check_available(self->lab.options.kinds, report->unavailable,
                                       self->lab.preparation->doubts, error);
    publish(self);
    return usable;
}

static bool lab_build(Workload *workload, guint method, const Variant *variant, Build *build,
                      GError **error)
{
    LabWorkload *self = (LabWorkload *)workload;
    g_autofree const Variant **variants = variants_of_one(self, method, variant);
    g_auto(BuildReport) report = {.build = build};
    Measurement result;
    build->perf_score = NAN;
    if (!serve(self, &(Request){REQUEST_BUILD, method, variants, &report}, &result, error))
        return false;
    build->outcome = result.outcome;
    g_strlcpy(build->detail, result.detail, sizeof build->detail);
    return variant_size(variant) > 0 || result.outcome != OUTCOME_OK ||
           learn_from_default(self, method, &report, error);
}

static bool lab_slice(Workload *workload, guint method, const Variant *variant, Measurement *result,
                      GError **error)
{
    LabWorkload *self = (LabWorkload *)workload;
    if (lab_is_silent(&self->lab))
        return measurement_fail(result, OUTCOME_VOID, "the program gives no timings");
    g_autofree const Variant **variants = variants_of_one(self, method, variant);
    return serve(self, &(Request){REQUEST_SLICE, method, variants, NULL}, result, error);
}

/* After a crash or a hang each variant is tried alone, to find whose it was. Those slices have
 * another rest than their block's, and are good for nothing else. */
static bool lab_slice_together(Workload *workload, const Variant *const *variants,
                               Measurement *results, GError **error)
{
    LabWorkload *self = (LabWorkload *)workload;
    if (!live_try(self->live, variants, NULL, results, error))
        return false;
    bool obstructed = false, blamed = false;
    Measurement failure = {0};
    for (guint i = 0; i < method_count(self); i++) {
        obstructed |= variants[i] && live_obstacle(self->live, i);
        if (variants[i] && outcome_is_failure(results[i].outcome))
            failure = results[i];
    }
    for (guint i = 0; i < method_count(self) && (obstructed || failure.outcome); i++) {
        bool suspect = failure.outcome && variants[i] && variant_size(variants[i]) > 0;
        if (suspect && !lab_slice(workload, i, variants[i], &results[i], error))
            return false;
        if (suspect && outcome_is_failure(results[i].outcome))
            blamed = true;
        else
            measurement_fail(&results[i], OUTCOME_VOID, "the trial of another method went wrong");
    }
    if (failure.outcome && !blamed)
        doubts_add(self->lab.preparation->doubts, "flaky-trial",
                   "In one trial or more %s. That did not happen again with any of its variants "
                   "alone.",
                   failure.detail);
    publish(self);
    return true;
}

/* A side whose window the other has moved is timed again, on the same pieces of work. So is
 * one that met another speed of the machine. The variant has no part in that, so it biases nothing.
 */
static bool confirm_in_turn(LabWorkload *self, const Variant *const *const sides[2],
                            Measurement results[2], GError **error)
{
    for (guint run = 0;; run++) {
        guint side = run % 2;
        if (!serve(self, &(Request){REQUEST_CONFIRM, 0, sides[side], NULL}, &results[side], error))
            return false;
        bool alike =
            run > MOST_SPEED_REPEATS || yardsticks_agree(results[0].slowness, results[1].slowness);
        if (run > 0 && (results[0].outcome != OUTCOME_OK || results[1].outcome != OUTCOME_OK ||
                        (alike && results[0].first_index == results[1].first_index)))
            return true;
        if (run > MOST_REPEATS)
            return measurement_fail(&results[side], OUTCOME_VOID, "it kept warming up later");
    }
}

static bool lab_confirm(Workload *workload, const Variant *const *const sides[2],
                        Measurement results[2], GError **error)
{
    LabWorkload *self = (LabWorkload *)workload;
    bool done = false;
    live_stop(self->live);
    if (!overlap_time(self->overlap, sides, results, &done, error) ||
        (!done && !confirm_in_turn(self, sides, results, error)))
        return false;
    if (!done && results[0].outcome == OUTCOME_OK && results[1].outcome == OUTCOME_OK)
        overlap_give_up(self->overlap);
    publish(self);
    return true;
}

static bool lab_check(Workload *workload, const Variant *const *variants, Measurement *result,
                      GError **error)
{
    LabWorkload *self = (LabWorkload *)workload;
    live_stop(self->live);
    bool checked = behaviour_check(&self->lab, variants, result, error);
    publish(self);
    return checked;
}

static double lab_now(Workload *workload G_GNUC_UNUSED)
{
    return clock_now_seconds();
}

static void lab_free(Workload *workload)
{
    LabWorkload *self = (LabWorkload *)workload;
    live_free(self->live);
    overlap_free(self->overlap);
    preparation_free(self->lab.preparation);
    catalog_free(self->lab.catalog);
    g_rand_free(self->lab.random);
    scratch_free(self->lab.scratch);
    g_ptr_array_unref(workload->methods);
    doubts_free(workload->doubts);
    g_bytes_unref(workload->preparation);
    g_free(self->pattern);
    g_free(self);
}

static LabWorkload *lab_new(Subject *subject, const LabOptions *options)
{
    static const WorkloadOps ops = {
        .now = lab_now,
        .build = lab_build,
        .slice = lab_slice,
        .confirm = lab_confirm,
        .free = lab_free,
        .check = lab_check,
        .slice_together = lab_slice_together,
    };
    LabWorkload *self = g_new0(LabWorkload, 1);
    self->workload = (Workload){
        .ops = &ops,
        .methods = g_ptr_array_new_with_free_func((GDestroyNotify)workload_method_free),
        .unit = subject->source->unit,
        .doubts = doubts_new(),
    };
    self->lab = (Lab){.subject = subject, .options = *options, .catalog = catalog_new()};
    self->lab.options.method = self->pattern = g_strdup(options->method);
    self->lab.options.preparation = NULL;
    self->lab.random = g_rand_new_with_seed(options->seed);
    if (options->timeout <= 0)
        self->lab.options.timeout = LAB_DEFAULT_TIMEOUT;
    return self;
}

static void list_methods(LabWorkload *self)
{
    for (guint i = 0; i < method_count(self); i++)
        g_ptr_array_add(self->workload.methods, hot_method_publish(lab_method(&self->lab, i)));
}

Workload *lab_open(Subject *subject, const LabOptions *options, char **skipped, GError **error)
{
    LabWorkload *self = lab_new(subject, options);
    g_autoptr(Workload) workload = &self->workload;
    self->lab.scratch = scratch_new(error);
    if (!self->lab.scratch)
        return NULL;
    self->lab.preparation = options->preparation ? preparation_load(options->preparation, error)
                                                 : survey_run(&self->lab, skipped, error);
    if (!self->lab.preparation)
        return NULL;
    if (subject->metric && options->preparation)
        metric_set_scale(subject->metric, self->lab.preparation->metric_scale);
    else if (subject->metric)
        self->lab.preparation->metric_scale = metric_scale(subject->metric);
    self->live = live_new(&self->lab);
    self->overlap = overlap_new(&self->lab);
    list_methods(self);
    publish(self);
    return g_steal_pointer(&workload);
}
