/* The survey watches until the hot code has stopped changing and has yielded a few timings, or
 * until the program ends. It then chooses the methods, notes the program's pace, and asks the
 * runtime to exit so that it writes the PGO profile. */
#include "lab/survey.h"

#include "host/clock.h"
#include "host/error.h"
#include "lab/hot.h"
#include "lab/shares.h"

#define LOOK_EVERY_NS (100 * NS_PER_MS)
#define QUIET_NS (400 * NS_PER_MS) /* several of the runtime's 100 ms tiering delays */
#define EXIT_PATIENCE_NS (5 * NS_PER_SECOND)
#define MOST_CLIMBING 0.1
#define CALLER_PATIENCE 2.5 /* times as long as its first promotion took */
/* With HALFWAY_VALUES: half of what BenchmarkDotNet has done once it is well into measuring. */
#define HALFWAY_NS (4 * NS_PER_SECOND)
#define SAMPLED_SECONDS 0.2
#define SAMPLED_SECONDS_TO_RANK 0.7 /* the methods of a flat profile */
#define PLAIN_SHARE 0.2             /* of one method, which is then seen at a glance */

enum {
    TIMER_FREQUENCY = 1000, /* at the most, whatever is asked for */
    FEW_SAMPLES = 30,
    HALFWAY_VALUES = 6,
    PROMOTING_VALUES = 60, /* for a caller that is called once in each, with the runtime's delays */
    ENOUGH_VALUES = 3
};

typedef struct {
    Lab *lab;
    Trial *trial;
    GHashTable *pgo_data; /* GBytes by pid */
    GHashTable *ended;    /* pids */
} Survey;

static void survey_clear(Survey *survey)
{
    trial_free(survey->trial);
    g_hash_table_unref(survey->pgo_data);
    g_hash_table_unref(survey->ended);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* Every .NET process of the command writes the same file as it exits, so take each one's at once.
 */
static void on_event(Target *target G_GNUC_UNUSED, const TargetEvent *event, void *data)
{
    Survey *survey = data;
    if (event->kind != TARGET_DISCONNECTED)
        return;
    g_hash_table_add(survey->ended, GINT_TO_POINTER(event->pid));
    GBytes *written = pin_take(survey->trial->pgo_path);
    if (written)
        g_hash_table_insert(survey->pgo_data, GINT_TO_POINTER(event->pid), written);
}

static const Profile *profile_of(const Survey *survey)
{
    return recorder_profile(survey->trial->run->recorder);
}

static bool yields_values(const Survey *survey)
{
    return !survey->lab->subject->source->whole;
}

static SampleFilter filter_since(const Survey *survey, uint64_t from)
{
    return (SampleFilter){.from = from, .iterations_only = survey->lab->subject->source->iterates};
}

static Tally *tally_since(const Survey *survey, uint64_t from)
{
    SampleFilter filter = filter_since(survey, from);
    return shares_tally_new(profile_of(survey), &filter, survey->lab->catalog);
}

/* When the program began its timed work, as far as can be told. */
static uint64_t work_began(const Survey *survey)
{
    const Run *run = survey->trial->run;
    return yields_values(survey) && run->timings.count ? run->timings.first_ns : run->start_ns;
}

/* When the code that has been running lately was all in place. */
static uint64_t settled_at(const Survey *survey, uint64_t now)
{
    uint64_t began = MIN(work_began(survey), now);
    SampleFilter filter = filter_since(survey, now - (now - began) / 3);
    g_autoptr(Tally) lately = tally_new(profile_of(survey), &filter);
    return MAX(began, hot_settled_at(profile_of(survey), lately));
}

static Selection values_since(const Survey *survey, uint64_t from)
{
    return timing_log_select(&survey->trial->run->timings, (Window){.from_ns = from});
}

/* How long the program has been at work, in units of the time that it is given to settle. On a busy
 * machine it gets on more slowly, so its CPU time counts, up to a point. */
static double patience_spent(const Survey *survey, uint64_t now)
{
    const Profile *profile = profile_of(survey);
    guint samples = profile->samples->len - profile_first_sample_at(profile, work_began(survey));
    double wall = (double)(now - work_began(survey)) / NS_PER_SECOND;
    double cpu = (double)samples / MAX(profile->frequency, 1);
    return CLAMP(cpu, wall / 3, wall) / CLAMP(survey->lab->options.budget / 10, 4, 20);
}

/* Where operations are long, the hot method can look settled for seconds before its caller takes
 * it in. A win on it would end there. */
static bool caller_is_due(const Survey *survey, uint64_t settled, uint64_t now)
{
    const Run *run = survey->trial->run;
    SampleFilter filter = {.from = now - QUIET_NS};
    double seconds = run_seconds(run, now);
    uint64_t promoted;
    if (seconds > survey->lab->options.budget / 2 ||
        !shares_await_caller(profile_of(survey), &filter, survey->lab->catalog, &promoted))
        return false;
    if (promoted)
        return seconds < CALLER_PATIENCE * run_seconds(run, promoted);
    return yields_values(survey) && values_since(survey, settled).count < PROMOTING_VALUES &&
           (run->timings.count < HALFWAY_VALUES || now < work_began(survey) + HALFWAY_NS);
}

static bool seen_enough(const Survey *survey, uint64_t now)
{
    const LabOptions *options = &survey->lab->options;
    if (yields_values(survey) ? survey->trial->run->timings.count == 0 : !options->untimed)
        return false;
    uint64_t settled = settled_at(survey, now);
    double spent = patience_spent(survey, now);
    bool few_values =
        yields_values(survey) && values_since(survey, settled).moments < ENOUGH_VALUES;
    if (caller_is_due(survey, settled, now))
        return false;
    if (few_values || settled + QUIET_NS > now) /* code that keeps changing is taken as it is */
        return spent > 2 && (!few_values || values_since(survey, 0).moments > 2 * ENOUGH_VALUES);
    if (spent > 1)
        return true;
    g_autoptr(Tally) tally = tally_since(survey, settled);
    const Profile *profile = profile_of(survey);
    double sampled =
        (double)tally->samples / (profile->by_timer ? TIMER_FREQUENCY : MAX(profile->frequency, 1));
    if (sampled < SAMPLED_SECONDS || hot_climbing_share(tally) >= MOST_CLIMBING)
        return false;
    LabOptions plain = {.method = options->method, .min_share = PLAIN_SHARE};
    g_autoptr(GPtrArray) obvious = hot_choose(profile, tally, &plain);
    g_autoptr(GPtrArray) chosen = hot_choose(profile, tally, options);
    /* With little that is hot, and no timings to show that work is done, this may be its set-up. */
    bool ranked = obvious->len > 0 || (sampled >= SAMPLED_SECONDS_TO_RANK && yields_values(survey));
    return (chosen->len > 0 && ranked) || spent > 0.5 ||
           hot_find_debug_build(tally, survey->lab->catalog);
}

/* An exploration needs a dozen runs at the least, so one cannot have much of the budget. */
static bool check_silence(const Survey *survey, uint64_t now, GError **error)
{
    const Trial *trial = survey->trial;
    const LabOptions *options = &survey->lab->options;
    double patience = MIN(options->timeout, MAX(10, options->budget / 4));
    double silence =
        (double)(now - MAX(trial->run->start_ns, trial->run->timings.last_ns)) / NS_PER_SECOND;
    if (silence <= patience || (options->untimed && !yields_values(survey)))
        return true;
    if (!target_check_agent(trial->run->target, error))
        return false;
    const char *raise = patience < options->timeout ? "--budget" : "--timeout";
    if (!yields_values(survey))
        return error_set(
            error, JITSCOPE_ERROR_TIMEOUT,
            "the program was still running after %.0f s, and without --metric it is "
            "timed whole, many times over. Give --metric, shorten its work or raise %s",
            silence, raise);
    if (!run_check(trial->run, error)) {
        g_prefix_error(error, "gave up after %.0f s (raise %s to wait longer): ", silence, raise);
        return false;
    }
    return error_set(error, JITSCOPE_ERROR_TIMEOUT,
                     "the program seems to hang: it gave no further timing for %.0f s. If it is "
                     "only slow, raise %s",
                     silence, raise);
}

static bool watch(Survey *survey, GError **error)
{
    Trial *trial = survey->trial;
    for (uint64_t looked = trial->run->start_ns; !run_is_over(trial->run);) {
        if (!trial_step(trial, error))
            return false;
        uint64_t now = clock_now_ns();
        if (run_is_over(trial->run) || now - looked < LOOK_EVERY_NS)
            continue;
        looked = now;
        if (!check_silence(survey, now, error))
            return false;
        if (seen_enough(survey, now))
            return target_check_agent(trial->run->target, error);
    }
    /* `dotnet missing.dll` never starts a runtime, and its own words say more than that does. */
    bool failed = trial->run->failed || target_exit(trial->run->target)->status != 0;
    return (failed || target_check_agent(trial->run->target, error)) &&
           run_check(trial->run, error);
}

/* Fills in the pace but for the methods' part, and returns the time from which samples count. */
static uint64_t pace_measure(const Survey *survey, SubjectPace *pace)
{
    const Trial *trial = survey->trial;
    uint64_t end = trial->run->finished ? target_exit(trial->run->target)->end_ns : clock_now_ns();
    uint64_t from = settled_at(survey, end);
    const TimingLog *log = &trial->run->timings;
    Selection values = values_since(survey, from);
    if (!trial->run->finished) { /* the code may never settle */
        values = timing_log_warm(log, log->count, from);
        from = MIN(from, end - (end - work_began(survey)) / 3);
    }
    pace->ends = trial->run->finished;
    pace->steady = yields_values(survey) && values.moments >= (pace->ends ? ENOUGH_VALUES : 1);
    if (!pace->steady) {
        pace->value_ns = MAX(end, trial->run->start_ns + 1) - trial->run->start_ns;
        return pace->ends ? 0 : from;
    }
    pace->value_ns = MAX(values.span_ns / values.count, 1);
    /* A margin for processes that settle later, as far as the program is known to last. */
    pace->warm_values = values.first->index + MIN(values.first->index / 8, values.count / 3);
    return from;
}

static void pace_add_methods(const Survey *survey, SubjectPace *pace, const GPtrArray *chosen,
                             const Tally *tally)
{
    uint64_t optimised = survey->trial->run->start_ns;
    for (guint i = 0; i < chosen->len; i++)
        optimised = MAX(optimised, ((const CodeVersion *)chosen->pdata[i])->load_time);
    pace->optimise_ns = optimised - survey->trial->run->start_ns;
    pace->settle_ns = MAX(hot_settled_at(profile_of(survey), tally), optimised) - optimised;
}

static double busy_cpus(const Profile *profile, uint64_t from)
{
    guint first = profile_first_sample_at(profile, from), count = profile->samples->len - first;
    if (profile->by_timer || count < FEW_SAMPLES)
        return 0;
    uint64_t span =
        profile_sample(profile, first + count - 1)->time - profile_sample(profile, first)->time;
    return (double)count / MAX(profile->frequency, 1) * NS_PER_SECOND / (double)MAX(span, 1);
}

/* What little is optimised beside a Debug build's hot code is not what the user wants to know. */
static bool is_mostly_debug(const Survey *survey, const Tally *tally, const GPtrArray *chosen)
{
    const Lab *lab = survey->lab;
    return !lab->options.method && lab->options.min_share <= 0 &&
           tally_share(tally, tally->tier_weight[TIER_MIN_OPTS]) > hot_total_share(tally, chosen) &&
           hot_find_debug_build(tally, lab->catalog);
}

static bool take_pgo_data(Survey *survey, const CodeVersion *code, Preparation *preparation,
                          GError **error)
{
    Trial *trial = survey->trial;
    pid_t pid = (pid_t)code->process->pid;
    if (!pin_is_possible(code->process->runtime_version)) {
        if (method_was_instrumented(code->method))
            doubts_add(
                preparation->doubts, "profile-not-pinned",
                ".NET %s cannot replay a PGO profile, so each trial made its own, and "
                "variants may differ by more than their decisions. Wins are confirmed as usual.",
                code->process->runtime_version);
        return true;
    }
    target_send(trial->run->target, pid, &(Message){.type = MESSAGE_EXIT});
    uint64_t deadline = clock_now_ns() + EXIT_PATIENCE_NS;
    while (!trial->run->finished && !g_hash_table_contains(survey->ended, GINT_TO_POINTER(pid)) &&
           clock_now_ns() < deadline)
        if (!trial_step(trial, error))
            return false;
    GBytes *written = g_hash_table_lookup(survey->pgo_data, GINT_TO_POINTER(pid));
    if (written) {
        g_bytes_unref(preparation->pgo_data);
        preparation->pgo_data = g_bytes_ref(written);
    } else if (method_was_instrumented(code->method)) {
        g_bytes_unref(preparation->pgo_data);
        preparation->pgo_data = pin_without_counts();
        doubts_add(preparation->doubts, "no-pgo-profile",
                   "The runtime did not write its PGO profile, so the search ran without one. "
                   "Confirmation still runs with PGO.");
    }
    return true;
}

static void note_doubts(const Survey *survey, const Tally *tally, Preparation *preparation)
{
    const Profile *profile = profile_of(survey);
    const Method *debug = hot_find_debug_build(tally, survey->lab->catalog);
    if (profile->by_timer)
        doubts_add(preparation->doubts, "timer-sampling",
                   "perf_event_open is not allowed here, so the hot methods "
                   "were found with the agent's CPU timer.");
    if (tally->samples < FEW_SAMPLES)
        doubts_add(preparation->doubts, "few-samples",
                   "The hot methods were chosen from only %" G_GUINT64_FORMAT " samples.",
                   tally->samples);
    if (debug)
        doubts_add(preparation->doubts, "debug-build",
                   "%s is a Debug build, whose code is never optimised.", debug->module->path);
}

static void refuse(const Survey *survey, const Tally *tally, char **skipped, GError **error)
{
    const Lab *lab = survey->lab;
    const Method *debug = hot_find_debug_build(tally, lab->catalog);
    g_autofree char *reason = hot_explain_none(profile_of(survey), tally, &lab->options);
    if (debug)
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "%s is a Debug build, so the JIT does not optimise its hot method %s. Build it "
                  "with -c Release",
                  debug->module->path, debug->name);
    else if (lab->options.method && !lab->subject->source->iterates)
        error_set(error, JITSCOPE_ERROR_FAILED, "%s", reason);
    else
        *skipped = g_steal_pointer(&reason);
}

static Preparation *conclude(Survey *survey, char **skipped, GError **error)
{
    const LabOptions *options = &survey->lab->options;
    g_autoptr(Preparation) preparation = preparation_new();
    SampleFilter filter = filter_since(survey, pace_measure(survey, &preparation->pace));
    const Profile *profile = profile_of(survey);
    g_autoptr(Tally) tally = shares_tally_new(profile, &filter, survey->lab->catalog);
    g_autoptr(GPtrArray) chosen = hot_choose(profile, tally, options);
    if (chosen->len == 0 || is_mostly_debug(survey, tally, chosen)) {
        refuse(survey, tally, skipped, error);
        return NULL;
    }
    for (guint i = 0; i < chosen->len; i++) {
        HotMethod *hot = hot_describe(profile, tally, chosen->pdata[i], i ? NULL : options->method);
        hot->even = shares_are_even(profile, &filter, survey->lab->catalog, chosen->pdata[i]);
        g_ptr_array_add(preparation->methods, hot);
    }
    if (options->surveyed)
        options->surveyed(profile, &filter, survey->lab->catalog, options->data);
    preparation->pace.busy_cpus = busy_cpus(profile, filter.from);
    pace_add_methods(survey, &preparation->pace, chosen, tally);
    note_doubts(survey, tally, preparation);
    if (!take_pgo_data(survey, chosen->pdata[0], preparation, error))
        return NULL;
    return g_steal_pointer(&preparation);
}

Preparation *survey_run(Lab *lab, char **skipped, GError **error)
{
    TrialOptions options = {
        .activity = "finding the hot method",
        .pin = PIN_RECORD,
        .sampling = SAMPLING_SURVEY,
        .learns_inputs = true,
        .watch = WATCH_CODE | WATCH_DETAIL | WATCH_GC,
    };
    g_auto(Survey) survey = {
        .lab = lab,
        .trial = trial_start(lab, &options, error),
        .pgo_data = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref),
        .ended = g_hash_table_new(NULL, NULL),
    };
    if (!survey.trial)
        return NULL;
    target_subscribe(survey.trial->run->target, on_event, &survey);
    bool watched = watch(&survey, error);
    if (!inputs_take_hindrance(lab->subject->inputs, error))
        return watched ? conclude(&survey, skipped, error) : NULL;
    g_clear_pointer(&survey.trial, trial_free);
    return survey_run(lab, skipped, error);
}
