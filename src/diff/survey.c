#include "diff/survey.h"

#include <math.h>

#include "explain/benchmark.h"
#include "lab/hot.h"

enum {
    FREQUENCY = 2999,
    LEAST_TIMINGS = 6,
};

static const double GRACE_S = 2, MOST_WARMING = 0.2, MOST_CLIMBING = 0.05;

/* From when its samples are of the steady state. */
static uint64_t steady_from(const Run *run, const Profile *profile, uint64_t warm_ns)
{
    const TimingLog *log = &run->timings;
    uint64_t last_third = timing_log_warm(log, log->count, NEVER_SETTLED).first->start_ns;
    SampleFilter late = {.from = warm_ns ? MIN(warm_ns, last_third) : last_third,
                         .iterations_only = run->subject->source->iterates};
    g_autoptr(Tally) tally = tally_new(profile, &late);
    SampleFilter early = late;
    early.from = MAX(hot_settled_at(profile, tally), log->first_ns);
    early.to = MAX(warm_ns ? warm_ns - BENCHMARK_QUIET_NS : last_third, early.from + 1);
    /* In a large program no one method is hot, and many small ones are still on their way. */
    g_autoptr(Tally) between = tally_new(profile, &early);
    return MIN(hot_climbing_share(between) < MOST_CLIMBING ? early.from : early.to, last_third);
}

static bool code_is_warming(const Take *take)
{
    g_autoptr(Tally) tally = tally_new(take->profile, &take->filter);
    uint64_t weight = 0;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        weight += tier_is_warming(tier) ? tally->tier_weight[tier] : 0;
    return tally_share(tally, weight) > MOST_WARMING;
}

static void pace_read(const Run *run, uint64_t warm_ns, Take *take, Pace *pace)
{
    const TimingLog *log = &run->timings;
    *pace = (Pace){0};
    for (guint i = 0; i < take->profile->processes->len; i++) {
        const Process *process = take->profile->processes->pdata[i];
        pace->runtime = process->runtime_version ? process->runtime_version : pace->runtime;
    }
    take->filter = (SampleFilter){.iterations_only = run->subject->source->iterates};
    /* Lines that come all at once, at the end, do not say when their work was done. */
    Selection late = timing_log_warm(log, log->count, NEVER_SETTLED);
    if (!warm_ns && (log->count < LEAST_TIMINGS || late.moments < 2))
        return;
    take->filter.from = steady_from(run, take->profile, warm_ns);
    take->filter.to = log->last_ns;
    Selection warm = timing_log_select(log, (Window){take->filter.from});
    pace->is_steady = true;
    pace->warm_s = fmax(run_seconds(run, take->filter.from) - run_seconds(run, log->first_ns), 0);
    pace->warm_count = log->count - warm.count;
    pace->interval_ns = MAX(warm.span_ns / MAX(warm.count, 1), 1);
    pace->is_unsettled = code_is_warming(take);
}

bool survey_take(Subject *subject, const SurveyOptions *options, Take *take, Pace *pace,
                 GError **error)
{
    CaptureOptions capture = {.seconds = options->sampling_s,
                              .events = (char *[]){"cpu-clock", NULL},
                              .frequency = FREQUENCY,
                              .stacks = true};
    RunOptions how = {{.watch = WATCH_EVERYTHING,
                       .echo = options->echo,
                       .timeout_s = options->timeout_s,
                       .accesses = inputs_listener(subject->inputs, false)},
                      capture_recorder_new(&capture, subject->name, error)};
    g_autoptr(Run) run = how.recorder ? run_start(subject, &how, error) : NULL;
    uint64_t warm_ns = 0;
    bool watched =
        run && benchmark_watch(run, &capture, (uint64_t)(options->most_warm_up_s * NS_PER_SECOND),
                               &warm_ns, error);
    if (inputs_take_hindrance(subject->inputs, error))
        return survey_take(subject, options, take, pace, error);
    /* The shortest of runs, for the agent's last words. */
    if (!watched || !(take->profile = recorder_run(run->recorder, run->target, G_MINDOUBLE, error)))
        return false;
    run_stop(run, GRACE_S);
    pace_read(run, warm_ns, take, pace);
    return true;
}
