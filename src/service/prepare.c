/* Before the search: chooses the methods or takes them from an earlier run, and drops those that
 * cannot be measured. */
#include "host/clock.h"
#include "host/error.h"
#include "service/tuner_private.h"

#include <math.h>
#include <string.h>

/* Of the time in and under a method, its own decisions must reach this part. */
static const double LEAST_REACH = 0.2;
static const double MOST_SHARE_TO_JOIN = 0.25;

enum {
    PROBE_SAMPLES = 200
};

/* Swaps the default in once, before any variant is: what cannot be measured, or is slower even so,
 * is found out at no risk. `*why_not` is a clause, or stays NULL. */
static bool method_probe(Tuner *tuner, guint method, char **why_not, GError **error)
{
    Swapper *swapper = &tuner->swapper;
    g_autofree const Variant **variants = tuner_variants_of_one(tuner, method, tuner->none);
    bool is_named = method == 0 && tuner->options.method;
    Measurement result = {0};
    Stretch stretch;
    if (!is_named &&
        tuner_method(tuner, method)->share < LEAST_REACH * swapper->usual_shares[method])
        *why_not = g_strdup("its own part cannot be told from that of all it calls");
    else if (!swap_slice(swapper, variants, PROBE_SAMPLES, &stretch, &result, error))
        return false;
    if (result.outcome != OUTCOME_OK)
        *why_not = g_strdup(result.detail);
    return true;
}

/* Also sets the unit: with requests, a cost is near the CPU time that one takes. */
static bool methods_probe(Tuner *tuner, bool may_drop, GError **error)
{
    Swapper *swapper = &tuner->swapper;
    const Variant *all[LAB_MOST_METHODS];
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        all[i] = tuner->none;
    Stretch own;
    progress_update(swapper->progress, PROGRESS_SAME, "trying a swap that changes nothing");
    if (!swap_watch_own(swapper, all, 2 * SLICE_SAMPLES, &own, error))
        return false;
    for (guint i = tuner_method_count(tuner); may_drop && i-- > 0;) {
        g_autofree char *why_not = NULL;
        if (!method_probe(tuner, i, &why_not, error))
            return false;
        if (!why_not)
            continue;
        survey_leave_alone(tuner->preparation, i, why_not);
        memmove(swapper->usual_shares + i, swapper->usual_shares + i + 1,
                (tuner_method_count(tuner) - i) * sizeof(double));
    }
    tuner->workload.unit = own.requests ? "us/request" : "";
    double usual = own.requests ? (double)own.cpu_ns / (double)own.requests / 1000 : 1;
    for (guint i = 0; i < tuner_method_count(tuner); i++)
        tuner->scales[i] = usual * fmax(1 - swapper->usual_shares[i], 1.0 / SLICE_SAMPLES);
    return true;
}

static bool tuner_survey(Tuner *tuner, char **skipped, GError **error)
{
    Swapper *swapper = &tuner->swapper;
    Measurement unused;
    bool watched = tuner_open_service(tuner, error) &&
                   survey_await_warm(swapper, &tuner->options, NULL, &unused, error) &&
                   (tuner->preparation = survey_choose(swapper, &tuner->options, skipped, error));
    if (!tuner->subject.pid && inputs_take_hindrance(tuner->subject.subject->inputs, error)) {
        tuner_stop_service(tuner);
        g_clear_pointer(&tuner->preparation, preparation_free);
        g_clear_pointer(skipped, g_free);
        return tuner_survey(tuner, skipped, error);
    }
    if (!watched)
        return false;
    swapper->methods = tuner->preparation->methods;
    if (!tuner->subject.pid)
        tuner->workload.pair_seconds = clock_now_seconds() - tuner->opened_at + 1;
    if (!service_prepare(swapper->service, error) || !methods_probe(tuner, true, error))
        return false;
    if (tuner_method_count(tuner) == 0)
        *skipped = survey_explain_none(tuner->preparation);
    return tuner_method_count(tuner) > 0;
}

static bool tuner_resume(Tuner *tuner, GError **error)
{
    if (!(tuner->preparation = preparation_load(tuner->options.preparation, error)))
        return false;
    tuner->swapper.methods = tuner->preparation->methods;
    g_autofree const Variant **hottest = tuner_variants_of_one(tuner, 0, tuner->none);
    Measurement result;
    if (!tuner_start(tuner, false, hottest, &result, error))
        return false;
    if (result.outcome != OUTCOME_OK)
        return error_set(error, JITSCOPE_ERROR_FAILED, "%s this time. Start again with --fresh.",
                         result.detail);
    return methods_probe(tuner, false, error);
}

static void tuner_publish(Tuner *tuner)
{
    Workload *workload = &tuner->workload;
    for (guint i = 0; i < tuner_method_count(tuner); i++) {
        WorkloadMethod *method = hot_method_publish(tuner_method(tuner, i));
        method->joins = tuner->swapper.usual_shares[i] < MOST_SHARE_TO_JOIN;
        g_ptr_array_add(workload->methods, method);
    }
    if (tuner->subject.pid)
        doubts_add(workload->doubts, "same-process",
                   "Ratios are of CPU time for equal work. No fresh process can confirm them here, "
                   "so that is done on new samples in the same one, at new code addresses. The "
                   "program's answers are not checked.");
    else
        doubts_add(workload->doubts, "paired-in-process",
                   "%s Each fresh server ran both the default and the variant, in turns.",
                   tuner->subject.subject->metric
                       ? "Confirmed ratios are of the metric, and the search's of CPU time."
                       : "Ratios are of CPU time for equal work.");
    doubts_merge(workload->doubts, tuner->preparation->doubts);
    workload->preparation = preparation_save(tuner->preparation);
}

bool tuner_prepare(Tuner *tuner, char **skipped, GError **error)
{
    if (!(tuner->options.preparation ? tuner_resume(tuner, error)
                                     : tuner_survey(tuner, skipped, error)))
        return false;
    tuner_publish(tuner);
    return true;
}
