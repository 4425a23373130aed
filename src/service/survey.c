#include "service/survey.h"

#include "host/clock.h"
#include "host/error.h"
#include "lab/hot.h"
#include "lab/shares.h"

#include <math.h>

static const double MOST_CLIMBING = 0.05, STILL_WARMING = 0.15;
static const double SHORTEST_LOOK = 0.3, LONGEST_LOOK = 1.5; /* seconds */
static const double SHORTEST_CHOICE = 1;

enum {
    SAMPLES_TO_LOOK = 400,
    SAMPLES_TO_CHOOSE = 3000,
    FEW_SAMPLES = 100,
    MOST_PATIENCE = 3, /* times the usual */
    USUAL_METHODS = 6, /* each takes swaps, and those are rationed */
    /* Callers wait while their method is compiled, for about a tenth of a second at this size. */
    MOST_CODE_SIZE = 20000,
    /* Of the budget, for a method with all of the time. More would use up the others' swaps. */
    BYTES_FOR_A_SECOND = 600,
};

static double patience_seconds(const LabOptions *options)
{
    return CLAMP(options->budget / 6, 4, 20);
}

/* Drops earlier samples, and leaves those of this look in the profile. */
static bool look(Swapper *swapper, guint samples, double shortest, double longest,
                 SampleFilter *filter, GError **error)
{
    Service *service = swapper->service;
    recorder_forget_samples(service->recorder, true);
    *filter = (SampleFilter){.from = clock_now_ns(), .pid = (uint32_t)service->pid};
    double start = clock_now_seconds();
    while (swapper_glance(swapper, error)) {
        bool has_enough = recorder_profile(service->recorder)->samples->len >= samples;
        if (clock_now_seconds() - start >= (has_enough ? shortest : longest))
            return true;
    }
    return false;
}

static bool ready_await(Swapper *swapper, const LabOptions *options, GError **error)
{
    const Run *run = swapper->service->run;
    while (!run->ready_ns) {
        progress_update(swapper->progress, PROGRESS_SAME, "starting the server");
        if (!service_step(swapper->service, error))
            return false;
        if (run_seconds(run, clock_now_ns()) > options->timeout) {
            g_autofree char *tail = target_output_tail(run->target);
            return error_set(error, JITSCOPE_ERROR_TIMEOUT,
                             "the server was not ready after %.0f s. Check --ready, or raise "
                             "--timeout. %s%s",
                             options->timeout,
                             *g_strchomp(tail) ? "Its output ended with:\n" : "It printed nothing.",
                             tail);
        }
    }
    return target_check_agent(run->target, error);
}

/* The index of a method that is not optimised yet, or the count. */
static guint first_awaited(Swapper *swapper, const Variant *const *variants)
{
    guint count = swapper->methods ? swapper->methods->len : 0;
    for (guint i = 0; variants && i < count; i++) {
        if (!variants[i])
            continue;
        const CodeVersion *code = service_code(swapper->service, swapper->methods->pdata[i], true);
        if (!code || !tier_is_optimised(code->tier))
            return i;
        swapper->service->pid = (pid_t)code->process->pid;
    }
    return count;
}

/* `spent` is of the patience. A server on a busy machine that is plainly not warm gets more. */
static bool has_settled(Service *service, const SampleFilter *filter, double spent)
{
    const Profile *profile = recorder_profile(service->recorder);
    g_autoptr(Tally) tally = tally_new(profile, filter);
    if (spent > (service->run && hot_climbing_share(tally) > STILL_WARMING ? MOST_PATIENCE : 1))
        return true;
    return tally->samples >= FEW_SAMPLES && hot_climbing_share(tally) < MOST_CLIMBING &&
           hot_settled_at(profile, tally) < filter->from;
}

bool survey_await_warm(Swapper *swapper, const LabOptions *options, const Variant *const *variants,
                       Measurement *result, GError **error)
{
    Service *service = swapper->service;
    *result = (Measurement){0};
    if (service->run && !ready_await(swapper, options, error))
        return false;
    guint count = swapper->methods ? swapper->methods->len : 0;
    for (double start = clock_now_seconds();;) {
        SampleFilter filter;
        progress_update(swapper->progress, PROGRESS_SAME, "waiting for the code to settle");
        if (!look(swapper, SAMPLES_TO_LOOK, SHORTEST_LOOK, LONGEST_LOOK, &filter, error))
            return false;
        guint awaited = first_awaited(swapper, variants);
        double spent = (clock_now_seconds() - start) / patience_seconds(options);
        bool is_warm = has_settled(service, &filter, spent);
        recorder_forget_samples(service->recorder, false);
        if (awaited == count && is_warm)
            return true;
        if (spent > MOST_PATIENCE) {
            const HotMethod *hot = swapper->methods->pdata[awaited];
            measurement_fail(result, OUTCOME_VOID, "%s was never optimised", hot->name);
            result->culprit = 1 + awaited;
            return true;
        }
    }
}

void survey_leave_alone(Preparation *preparation, guint method, const char *why)
{
    const HotMethod *hot = preparation->methods->pdata[method];
    doubts_add(preparation->doubts, "left-alone", "%s (%.0f%%) was left alone: %s.", hot->name,
               100 * hot->share, why);
    g_ptr_array_remove_index(preparation->methods, method);
}

char *survey_explain_none(const Preparation *preparation)
{
    GString *text = g_string_new("no hot method can be varied while the process runs.");
    for (guint i = 0; i < preparation->doubts->len; i++)
        g_string_append_printf(text, " %s", preparation->doubts->items[i].text);
    return g_string_free(text, false);
}

/* Spinning less is no gain, and every thread depends on that code. Tracing is mostly our doing. */
static bool method_does_no_work(const Method *method)
{
    return g_str_has_prefix(method->name, "System.Threading.") ||
           g_str_has_prefix(method->name, "System.Diagnostics.Tracing.");
}

static const char *obstacle_find(const Service *service, const CodeVersion *code,
                                 const HotMethod *hot, bool is_named)
{
    if ((pid_t)code->process->pid != service->pid)
        return "it runs in another process";
    if (!service_can_recompile(service, hot))
        return "its assembly is collectible, and the runtime does not recompile those";
    if (code->rejit_id)
        return "its code was replaced before, and the runtime can only go back to a method's first";
    if (code->tier == TIER_OSR)
        return "it ran as OSR code, in long calls or while warming up, which cannot be swapped";
    if (code->size > MOST_CODE_SIZE && !is_named)
        return "compiling so much code would hold its callers up. --method takes it all the same";
    return NULL;
}

static void refuse(const Swapper *swapper, const LabOptions *options, const Tally *tally,
                   char **skipped, GError **error)
{
    const Service *service = swapper->service;
    const Method *debug = hot_find_debug_build(tally, swapper->catalog);
    g_autofree char *reason = hot_explain_none(recorder_profile(service->recorder), tally, options);
    if (tally->samples < FEW_SAMPLES && service->run)
        error_set(
            error, JITSCOPE_ERROR_FAILED,
            "the load leaves the server nearly idle. Check --load with --show-output, or make "
            "it heavier");
    else if (tally->samples < FEW_SAMPLES)
        *skipped = g_strdup_printf("process %d is nearly idle. Try again while it has traffic",
                                   service->pid);
    else if (hot_climbing_share(tally) > STILL_WARMING && !debug && !options->method)
        *skipped = g_strdup_printf("the process is still warming up: %s", reason);
    else if (debug)
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "%s is a Debug build, so the JIT does not optimise its hot method %s. Build it "
                  "with -c Release",
                  debug->module->path, debug->name);
    else if (options->method)
        error_set(error, JITSCOPE_ERROR_FAILED, "%s", reason);
    else
        *skipped = g_steal_pointer(&reason);
}

static void methods_add(Service *service, const LabOptions *options, const Tally *tally,
                        const GPtrArray *chosen, Preparation *preparation)
{
    const Profile *profile = recorder_profile(service->recorder);
    guint most = options->top ? options->top : options->method ? 1 : USUAL_METHODS;
    guint count = options->method ? MIN(chosen->len, most) : chosen->len;
    for (guint i = 0; i < count && preparation->methods->len < most; i++) {
        const CodeVersion *code = chosen->pdata[i];
        const char *pattern = i == 0 ? options->method : NULL;
        if (!pattern && method_does_no_work(code->method))
            continue;
        HotMethod *hot = hot_describe(profile, tally, code, pattern);
        g_ptr_array_add(preparation->methods, hot);
        service->pid = service->pid ? service->pid : (pid_t)code->process->pid;
        const char *obstacle = obstacle_find(service, code, hot, pattern != NULL);
        if (!obstacle && preparation->methods->len > 1 && !options->top &&
            code->size > BYTES_FOR_A_SECOND * options->budget * hot->share)
            obstacle = "it is slow to compile for its share. A larger --budget or --top takes it";
        if (obstacle)
            survey_leave_alone(preparation, preparation->methods->len - 1, obstacle);
    }
}

Preparation *survey_choose(Swapper *swapper, const LabOptions *options, char **skipped,
                           GError **error)
{
    Service *service = swapper->service;
    SampleFilter filter;
    progress_update(swapper->progress, PROGRESS_SAME, "finding the hot methods");
    if (!look(swapper, SAMPLES_TO_CHOOSE, SHORTEST_CHOICE, patience_seconds(options) / 2, &filter,
              error))
        return NULL;
    const Profile *profile = recorder_profile(service->recorder);
    g_autoptr(Tally) tally = shares_tally_new(profile, &filter, swapper->catalog);
    LabOptions all = *options;
    all.top = 0;
    g_autoptr(GPtrArray) chosen = hot_choose(profile, tally, &all);
    if (chosen->len == 0 || tally->samples < FEW_SAMPLES) {
        refuse(swapper, options, tally, skipped, error);
        return NULL;
    }
    g_autoptr(Preparation) preparation = preparation_new();
    preparation->pace.value_ns = clock_now_ns() - filter.from;
    if (hot_climbing_share(tally) > STILL_WARMING)
        doubts_add(preparation->doubts, "still-warming",
                   "The methods were chosen while %.0f%% of the time went to the JIT and to "
                   "unfinished code. Others may be hot once the process has warmed up.",
                   100 * hot_climbing_share(tally));
    methods_add(service, options, tally, chosen, preparation);
    recorder_forget_samples(service->recorder, false);
    if (preparation->methods->len > 0)
        return g_steal_pointer(&preparation);
    *skipped = survey_explain_none(preparation);
    return NULL;
}
