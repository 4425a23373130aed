#include "lab/trial.h"

#include "host/clock.h"
#include "host/format.h"
#include "lab/hot.h"
#include "record/clock/sample_clock.h"

enum {
    SURVEY_FREQUENCY = 2999
};

#define REPORT_NS (100 * NS_PER_MS)
#define LEAST_SHARE_FOR_PROCESSES 0.2
#define GRACE_SECONDS 0.5

SteeringRules *lab_rules(const Lab *lab, const Variant *const *variants)
{
    SteeringRules *rules = steering_rules_new();
    for (guint i = 0; i < lab->preparation->methods->len; i++)
        if (variants[i])
            steering_rules_set(rules, lab_method(lab, i)->mvid, lab_method(lab, i)->token,
                               variants[i]);
    return rules;
}

static char **environment_new(const Trial *trial, const TrialOptions *options, GError **error)
{
    const Lab *lab = trial->lab;
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    if (!pin_prepare(options->pin, lab->preparation ? lab->preparation->pgo_data : NULL,
                     trial->pgo_path, settings, error))
        return NULL;
    /* A runtime that is stopped by a signal would leave these endpoints behind in TMPDIR. */
    g_strv_builder_add_many(settings, "DOTNET_EnableDiagnostics_IPC=0",
                            "DOTNET_EnableDiagnostics_Debugger=0", NULL);
    if (options->environment)
        g_strv_builder_addv(settings, (const char **)options->environment);
    if (options->variants) {
        g_autoptr(SteeringRules) rules = lab_rules(lab, options->variants);
        g_autofree char *variable = steering_rules_variable(rules);
        g_strv_builder_add(settings, variable);
    }
    return g_strv_builder_end(settings);
}

static Recorder *recorder_for(const Lab *lab, Sampling sampling, GError **error)
{
    if (sampling == SAMPLING_NONE)
        return recorder_new(&(RecorderOptions){.no_sampling = true}, error);
    return sample_clock_recorder_new(sampling == SAMPLING_SURVEY
                                         ? SURVEY_FREQUENCY
                                         : sample_clock_frequency(lab->preparation->pace.busy_cpus),
                                     error);
}

Trial *trial_start(Lab *lab, const TrialOptions *options, GError **error)
{
    g_autoptr(Trial) trial = g_new0(Trial, 1);
    trial->lab = lab;
    trial->activity = options->activity;
    trial->pgo_path = scratch_file(lab->scratch, "pgo.txt");
    trial->methods = g_new0(const Method *, lab->preparation ? lab->preparation->methods->len : 0);
    g_auto(GStrv) environment = environment_new(trial, options, error);
    if (!environment)
        return NULL;
    RunOptions how = {
        .launch = {.environment = (const char *const *)environment,
                   .accesses = options->learns_inputs ? inputs_listener(lab->subject->inputs, false)
                                                      : guard_listener(options->guard),
                   .echo = lab->options.show_output,
                   .watch = options->watch},
        .recorder = recorder_for(lab, options->sampling, error),
    };
    if (!how.recorder || !(trial->run = run_start(lab->subject, &how, error)))
        return NULL;
    trial->steering = steering_new(trial->run->target);
    trial->reported_ns = trial->resumed_ns = clock_now_ns();
    return g_steal_pointer(&trial);
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    steering_free(trial->steering);
    if (trial->run && trial->run->finished) {
        const TargetExit *exit = target_exit(trial->run->target);
        trial->lab->ending_ns = MAX(trial->lab->ending_ns, exit->end_ns - exit->start_ns);
    }
    if (trial->run)
        run_stop(trial->run, GRACE_SECONDS);
    run_free(trial->run);
    g_free(trial->pgo_path);
    g_free(trial->methods);
    g_free(trial);
}

bool trial_step(Trial *trial, GError **error)
{
    if (clock_now_ns() - trial->reported_ns > REPORT_NS) {
        trial->reported_ns = clock_now_ns();
        progress_update(trial->lab->options.progress, PROGRESS_SAME, "%s", trial->activity);
    }
    return run_step(trial->run, RUN_WAIT_MS, error);
}

void trial_check_lines(const Trial *trial, Measurement *result)
{
    g_autoptr(GError) fault = NULL;
    if (result->outcome == OUTCOME_OK && !run_check(trial->run, &fault))
        measurement_fail(result, OUTCOME_VOID, "%s", fault->message);
}

static const Method *method_of(Trial *trial, guint method)
{
    const Profile *profile = recorder_profile(trial->run->recorder);
    for (; trial->methods_seen < profile->methods->len; trial->methods_seen++) {
        const Method *seen = g_ptr_array_index(profile->methods, trial->methods_seen);
        for (guint i = 0; i < trial->lab->preparation->methods->len; i++)
            if (hot_method_is(lab_method(trial->lab, i), seen))
                trial->methods[i] = seen;
    }
    return trial->methods[method];
}

const CodeVersion *trial_code_in_tier(Trial *trial, guint method, Tier tier)
{
    const Method *found = method_of(trial, method);
    for (guint i = found ? found->versions->len : 0; i-- > 0;) {
        const CodeVersion *code = g_ptr_array_index(found->versions, i);
        if (code->tier != tier)
            continue;
        const Compilation *compilation = trial_compilation(trial, code);
        if (!compilation || !compilation->provisional)
            return code;
    }
    return NULL;
}

const CodeVersion *trial_code(Trial *trial, guint method)
{
    const HotMethod *hot = lab_method(trial->lab, method);
    if (hot->tier != TIER_OSR)
        return trial_code_in_tier(trial, method, hot->tier);
    const Method *found = method_of(trial, method);
    for (guint i = found ? found->versions->len : 0; i-- > 0;) {
        const CodeVersion *code = g_ptr_array_index(found->versions, i);
        /* A variant may have the method skip the tiers. */
        if (code->tier == TIER_FULL_OPTS ||
            (code->tier == TIER_OSR && hot_osr_rank(code) == hot->osr_rank))
            return code;
    }
    return NULL;
}

const Compilation *trial_compilation(const Trial *trial, const CodeVersion *code)
{
    return steering_compilation(trial->steering, code->process->pid, code->start);
}

bool measurement_fail(Measurement *result, Outcome outcome, const char *format, ...)
{
    g_autofree char *detail = FORMAT_ARGUMENTS(format);
    *result = (Measurement){.outcome = outcome};
    g_strlcpy(result->detail, detail, sizeof result->detail);
    const char *end; /* a cut may fall inside a character */
    g_utf8_validate(result->detail, -1, &end);
    result->detail[end - result->detail] = '\0';
    return true;
}

bool lab_is_silent(const Lab *lab)
{
    return lab->options.untimed && !lab->preparation->pace.steady && !lab->preparation->pace.ends;
}

bool lab_is_worth_processes(const Lab *lab, guint method)
{
    return method == 0 || lab->options.top > 0 || lab->options.min_share > 0 ||
           lab_method(lab, method)->share >= LEAST_SHARE_FOR_PROCESSES;
}

uint64_t lab_optimise_patience_ns(const Lab *lab)
{
    return 5 * NS_PER_SECOND + 5 * lab->preparation->pace.optimise_ns;
}

/* A hung variant should not cost the whole time-out when the program is known to be quick. */
static uint64_t patience_ns(const Trial *trial)
{
    const SubjectPace *pace = &trial->lab->preparation->pace;
    uint64_t usual = pace->value_ns + (trial->run->timings.count ? 0 : pace->optimise_ns);
    return MIN((uint64_t)(trial->lab->options.timeout * NS_PER_SECOND),
               10 * NS_PER_SECOND + 20 * usual);
}

bool trial_went_wrong(const Trial *trial, Measurement *result)
{
    const TargetExit *exit = trial->run->finished ? target_exit(trial->run->target) : NULL;
    if (exit && exit->status != 0) {
        g_autofree char *how = target_exit_describe(exit);
        return measurement_fail(result, OUTCOME_CRASHED, "the program %s", how);
    }
    if (trial->run->failed)
        return measurement_fail(result, OUTCOME_VOID, "%s", trial->run->fault->message);
    if (exit || lab_is_silent(trial->lab))
        return false;
    uint64_t silence = clock_now_ns() - MAX(trial->resumed_ns, trial->run->timings.last_ns);
    return silence > patience_ns(trial) &&
           measurement_fail(result, OUTCOME_HUNG, "the program gave no timing for %.0f s",
                            (double)silence / NS_PER_SECOND);
}
