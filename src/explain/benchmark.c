#include "explain/benchmark.h"

#include "host/clock.h"
#include "host/interrupt.h"
#include "lab/hot.h"
#include "run/run.h"

enum {
    STEP_MS = 50,
    FIRST_ITERATION_SECONDS = 600,
    LEAST_ITERATIONS = 2,
};

#define QUIET_NS (500 * NS_PER_MS) /* several of the runtime's 100 ms tiering delays */
#define MOST_WARM_UP_NS (10 * NS_PER_SECOND)

typedef struct {
    SubjectRun *run;
    Recorder *recorder;
    uint64_t first_ns, last_ns; /* when the first iteration began and the latest ended */
    uint64_t warm_ns;           /* 0 while it warms up */
    guint iterations;           /* since then */
    bool finished;
} Watch;

static bool watch_step(Watch *watch, GError **error)
{
    uint64_t until = clock_now_ns() + STEP_MS * NS_PER_MS;
    while (!watch->finished && clock_now_ns() < until) {
        TargetEvent event;
        SubjectValue value;
        watch->finished =
            target_next(subject_run_target(watch->run), STEP_MS, &event) == TARGET_FINISHED;
        if (!subject_run_observe(watch->run, &event, &value))
            continue;
        watch->first_ns = watch->first_ns ? watch->first_ns : value.start_ns;
        watch->last_ns = value.end_ns;
        watch->iterations += watch->warm_ns > 0;
    }
    return recorder_step(watch->recorder, error) && interrupt_check(error);
}

/* Code that keeps changing is taken as it is. */
static bool watch_is_warm(const Watch *watch)
{
    uint64_t age = watch->last_ns - watch->first_ns;
    if (age < QUIET_NS || age > MOST_WARM_UP_NS)
        return age > MOST_WARM_UP_NS;
    const Profile *profile = recorder_profile(watch->recorder);
    g_autoptr(Tally) lately = tally_new(
        profile, &(SampleFilter){.from = watch->last_ns - QUIET_NS, .iterations_only = true});
    return hot_settled_at(profile, lately) + QUIET_NS < watch->last_ns;
}

static bool watch_run(Watch *watch, const CaptureOptions *options, GError **error)
{
    double deadline = clock_now_seconds() + FIRST_ITERATION_SECONDS, done = 0;
    while (!watch->finished && (done < 1 || watch->iterations < LEAST_ITERATIONS)) {
        if (!watch_step(watch, error))
            return false;
        if (!watch->first_ns && clock_now_seconds() > deadline)
            break;
        if (!watch->warm_ns && watch_is_warm(watch))
            watch->warm_ns = watch->last_ns;
        if (watch->warm_ns)
            done = (double)(watch->last_ns - watch->warm_ns) / NS_PER_SECOND / options->seconds;
        progress_update(options->progress, done, watch->warm_ns ? "sampling" : "warming up");
    }
    return subject_run_check(watch->run, error);
}

Profile *benchmark_record(Subject *subject, const CaptureOptions *options, SampleFilter *filter,
                          GError **error)
{
    g_autoptr(SubjectRun) run = NULL;
    g_autoptr(Recorder) recorder = capture_recorder_new(options, subject->name, error);
    if (recorder)
        run = subject_start(subject, &(TargetOptions){.watch = WATCH_EVERYTHING, .hold = true},
                            error);
    Watch watch = {run, recorder};
    if (!run || !recorder_start(recorder, subject_run_target(run), error) ||
        !target_release(subject_run_target(run), error) || !watch_run(&watch, options, error))
        return NULL;
    filter->iterations_only = true;
    filter->from = watch.warm_ns;
    /* The shortest of runs, for the agent's last words. */
    return recorder_run(recorder, subject_run_target(run), G_MINDOUBLE, error);
}
