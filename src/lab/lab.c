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

#include <math.h>

enum {
    DEFAULT_TRIES = 3
};

typedef struct {
    Workload workload;
    Setup setup;
    Live *live;
    char *pattern;
    guint doubts_published;
} Lab;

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

static guint method_count(const Lab *lab)
{
    return lab->setup.preparation->methods->len;
}

static WorkloadMethod *method_at(const Lab *lab, guint method)
{
    return g_ptr_array_index(lab->workload.methods, method);
}

/* Doubts are kept in the preparation, so that a resumed exploration still has them. */
static void publish(Lab *lab)
{
    Preparation *preparation = lab->setup.preparation;
    const char *obstacle = live_obstacle(lab->live);
    lab->workload.live = !obstacle;
    if (obstacle)
        doubts_add(
            preparation->doubts, "no-swapping",
            "Each trial took a process of its own, which is slower and noisier than swapping "
            "code in a live one, because %s.",
            obstacle);
    guint doubts = preparation->doubts->len;
    for (guint i = 0; i < method_count(lab); i++)
        doubts += setup_method(&lab->setup, i)->doubts->len;
    if (lab->workload.preparation && doubts == lab->doubts_published)
        return;
    lab->doubts_published = doubts;
    doubts_merge(lab->workload.doubts, preparation->doubts);
    for (guint i = 0; i < method_count(lab); i++)
        doubts_merge(method_at(lab, i)->doubts, setup_method(&lab->setup, i)->doubts);
    g_bytes_unref(lab->workload.preparation);
    lab->workload.preparation = preparation_save(preparation);
}

static bool attempt(Lab *lab, const Request *request, Timing *timing, GError **error)
{
    if (request->kind == REQUEST_CONFIRM)
        return fresh_time(&lab->setup, PIN_NONE, request->variants, timing, error);
    const SubjectPace *pace = &lab->setup.preparation->pace;
    if (!live_obstacle(lab->live) && (request->kind == REQUEST_BUILD || pace->steady)) {
        if (!live_try(lab->live, request->method, request->variants[request->method],
                      request->report, timing, error))
            return false;
        if (!live_obstacle(lab->live))
            return true;
    }
    live_stop(lab->live);
    if (request->kind == REQUEST_SLICE)
        return fresh_time(&lab->setup, PIN_REPLAY, request->variants, timing, error);
    return fresh_build(&lab->setup, request->method, request->variants, request->report, timing,
                       error);
}

static bool is_default(const Lab *lab, const Request *request)
{
    for (guint i = 0; i < method_count(lab); i++)
        if (request->variants[i] && variant_size(request->variants[i]) > 0)
            return false;
    return true;
}

/* A void timing is the search's to drop, but without the default's code there is no search. */
static bool is_failure(const Request *request, const Timing *timing, bool of_default)
{
    return outcome_is_failure(timing->outcome) ||
           (timing->outcome == OUTCOME_VOID && of_default && request->kind == REQUEST_BUILD);
}

static bool serve(Lab *lab, const Request *request, Timing *timing, GError **error)
{
    bool of_default = is_default(lab, request);
    if (!attempt(lab, request, timing, error))
        return false;
    /* Waiting out a hang twice would cost much of the budget. */
    int tries = timing->outcome == OUTCOME_HUNG ? 1 + of_default : of_default ? DEFAULT_TRIES : 2;
    Timing first = *timing;
    while (is_failure(request, timing, of_default) && --tries > 0)
        if (!attempt(lab, request, timing, error))
            return false;
    if (of_default && is_failure(request, timing, true))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "cannot measure the JIT's default code: %s%s --show-output shows what the "
                         "program prints",
                         timing->detail, g_str_has_suffix(timing->detail, ".") ? "" : ".");
    if (first.outcome > OUTCOME_VOID && timing->outcome == OUTCOME_OK)
        doubts_add(lab->setup.preparation->doubts, "flaky-trial",
                   "In one trial or more %s. That did not happen again with the same code.",
                   first.detail);
    publish(lab);
    return true;
}

static const Variant **variants_of_one(const Lab *lab, guint method, const Variant *variant)
{
    const Variant **variants = g_new0(const Variant *, method_count(lab));
    variants[method] = variant;
    return variants;
}

static bool check_kinds(Lab *lab, const BuildReport *report, GError **error)
{
    guint asked = lab->setup.options.kinds;
    const char *reason = NULL;
    bool any = false;
    for (int kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        if (asked && !vary_has_kind(asked, kind))
            continue;
        any |= !report->unavailable[kind];
        if (!report->unavailable[kind])
            continue;
        reason = reason ? reason : report->unavailable[kind];
        doubts_add(lab->setup.preparation->doubts, "not-varied", "Not varied (%s): %s%s",
                   decision_kind_name(kind), report->unavailable[kind],
                   g_str_has_suffix(report->unavailable[kind], ".") ? "" : ".");
    }
    return any || error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "nothing can be varied: %s", reason);
}

static bool learn_from_default(Lab *lab, guint method, BuildReport *report, GError **error)
{
    const HotMethod *hot = setup_method(&lab->setup, method);
    g_free(method_at(lab, method)->plan_target);
    method_at(lab, method)->plan_target = g_steal_pointer(&report->plan_target);
    if (hot->live_shape && report->shape != hot->live_shape)
        doubts_add(hot->doubts, "pinned-code-differs",
                   "The search ran on other code than the first run had: %u bytes under the pinned "
                   "PGO profile, %u under the live one. Wins are confirmed under live PGO.",
                   report->build->code_size, hot->live_size);
    bool usable = check_kinds(lab, report, error);
    publish(lab);
    return usable;
}

static bool lab_build(Workload *workload, guint method, const Variant *variant, Build *build,
                      GError **error)
{
    Lab *lab = (Lab *)workload;
    g_autofree const Variant **variants = variants_of_one(lab, method, variant);
    g_auto(BuildReport) report = {.build = build};
    Timing timing;
    build->perf_score = NAN;
    if (!serve(lab, &(Request){REQUEST_BUILD, method, variants, &report}, &timing, error))
        return false;
    build->outcome = timing.outcome;
    g_strlcpy(build->detail, timing.detail, sizeof build->detail);
    return variant_size(variant) > 0 || learn_from_default(lab, method, &report, error);
}

static bool lab_slice(Workload *workload, guint method, const Variant *variant, Timing *timing,
                      GError **error)
{
    Lab *lab = (Lab *)workload;
    if (setup_is_silent(&lab->setup))
        return timing_fail(timing, OUTCOME_VOID, "the program gives no timings");
    g_autofree const Variant **variants = variants_of_one(lab, method, variant);
    return serve(lab, &(Request){REQUEST_SLICE, method, variants, NULL}, timing, error);
}

static bool lab_confirm(Workload *workload, const Variant *const *const sides[2], Timing timings[2],
                        GError **error)
{
    Lab *lab = (Lab *)workload;
    bool overlap = lab->setup.options.overlap && overlap_suits(&lab->setup), done = false;
    live_stop(lab->live);
    if (overlap && !overlap_time(&lab->setup, sides, timings, &done, error))
        return false;
    for (guint i = 0; !done && i < 2; i++)
        if (!serve(lab, &(Request){REQUEST_CONFIRM, 0, sides[i], NULL}, &timings[i], error))
            return false;
    if (overlap && !done && timings[0].outcome == OUTCOME_OK && timings[1].outcome == OUTCOME_OK) {
        lab->setup.options.overlap = false;
        doubts_add(lab->setup.preparation->doubts, "no-overlap",
                   "Fresh processes failed or ended too soon when two were alive at once, so they "
                   "ran one after the other, which is noisier.");
        publish(lab);
    }
    return true;
}

static bool lab_check(Workload *workload, const Variant *const *variants, Timing *timing,
                      GError **error)
{
    Lab *lab = (Lab *)workload;
    live_stop(lab->live);
    bool checked = behaviour_check(&lab->setup, variants, timing, error);
    publish(lab);
    return checked;
}

static double lab_now(Workload *workload G_GNUC_UNUSED)
{
    return clock_now_seconds();
}

static void lab_free(Workload *workload)
{
    Lab *lab = (Lab *)workload;
    live_free(lab->live);
    preparation_free(lab->setup.preparation);
    catalog_free(lab->setup.catalog);
    scratch_free(lab->setup.scratch);
    g_ptr_array_unref(workload->methods);
    doubts_free(workload->doubts);
    g_bytes_unref(workload->preparation);
    g_free(lab->pattern);
    g_free(lab);
}

static Lab *lab_new(Subject *subject, const LabOptions *options)
{
    static const WorkloadOps ops = {lab_now,     lab_build, lab_slice,
                                    lab_confirm, lab_free,  lab_check};
    Lab *lab = g_new0(Lab, 1);
    lab->workload = (Workload){
        .ops = &ops,
        .methods = g_ptr_array_new_with_free_func((GDestroyNotify)workload_method_free),
        .unit = subject->source->unit,
        .doubts = doubts_new(),
    };
    lab->setup = (Setup){.subject = subject, .options = *options, .catalog = catalog_new()};
    lab->setup.options.method = lab->pattern = g_strdup(options->method);
    lab->setup.options.preparation = NULL;
    if (options->timeout <= 0)
        lab->setup.options.timeout = LAB_DEFAULT_TIMEOUT;
    return lab;
}

static void list_methods(Lab *lab)
{
    for (guint i = 0; i < method_count(lab); i++) {
        const HotMethod *hot = setup_method(&lab->setup, i);
        WorkloadMethod *method = workload_method_new();
        method->identity = hot_method_identity(hot);
        method->name = g_strdup(hot->name);
        method->tier = g_strdup(tier_name(hot->tier));
        method->share = hot->share;
        g_ptr_array_add(lab->workload.methods, method);
    }
}

Workload *lab_open(Subject *subject, const LabOptions *options, char **skipped, GError **error)
{
    Lab *lab = lab_new(subject, options);
    g_autoptr(Workload) workload = &lab->workload;
    lab->setup.scratch = scratch_new(error);
    if (!lab->setup.scratch)
        return NULL;
    lab->setup.preparation = options->preparation ? preparation_load(options->preparation, error)
                                                  : survey_run(&lab->setup, skipped, error);
    if (!lab->setup.preparation)
        return NULL;
    lab->live = live_new(&lab->setup);
    workload->check_seconds = behaviour_check_seconds(&lab->setup);
    list_methods(lab);
    publish(lab);
    return g_steal_pointer(&workload);
}
