#include "explain/benchmark.h"

#include "lab/hot.h"

enum {
    FIRST_ITERATION_SECONDS = 600,
    LEAST_ITERATIONS = 2,
};

#define LOOK_EVERY_NS (50 * NS_PER_MS)
#define MOST_CLIMBING 0.05
#define MOST_WARM_UP_NS (10 * NS_PER_SECOND)

/* Code that keeps changing is taken as it is. */
static bool code_has_settled(const Run *run, uint64_t most_warm_up_ns)
{
    uint64_t now = run->timings.last_ns, age = now - run->timings.first_ns;
    if (age < BENCHMARK_QUIET_NS || age > most_warm_up_ns)
        return age > most_warm_up_ns;
    const Profile *profile = recorder_profile(run->recorder);
    g_autoptr(Tally) lately =
        tally_new(profile, &(SampleFilter){.from = now - BENCHMARK_QUIET_NS,
                                           .iterations_only = run->subject->source->iterates});
    return hot_climbing_share(lately) < MOST_CLIMBING &&
           hot_settled_at(profile, lately) + BENCHMARK_QUIET_NS < now;
}

bool benchmark_watch(Run *run, const CaptureOptions *options, uint64_t most_warm_up_ns,
                     uint64_t *warm_ns, GError **error)
{
    const TimingLog *timings = &run->timings;
    uint64_t warm_count = 0, looked_ns = 0;
    for (double done = 0;
         !run_is_over(run) && (done < 1 || timings->count < warm_count + LEAST_ITERATIONS);) {
        if (!run_step(run, RUN_WAIT_MS, error))
            return false;
        if (timings->count == 0 && !run->launch.timeout_s &&
            run_seconds(run, clock_now_ns()) > FIRST_ITERATION_SECONDS)
            break;
        if (!*warm_ns && timings->last_ns > looked_ns + LOOK_EVERY_NS) {
            looked_ns = timings->last_ns;
            *warm_ns = code_has_settled(run, most_warm_up_ns) ? looked_ns : 0;
            warm_count = timings->count;
        }
        if (*warm_ns)
            done = (double)(timings->last_ns - *warm_ns) / NS_PER_SECOND / options->seconds;
        progress_update(options->progress, done, *warm_ns ? "sampling" : "warming up");
    }
    return run_check(run, error);
}

Profile *benchmark_record(Subject *subject, const CaptureOptions *options, SampleFilter *filter,
                          GError **error)
{
    RunOptions how = {{.watch = WATCH_EVERYTHING},
                      capture_recorder_new(options, subject->name, error)};
    g_autoptr(Run) run = how.recorder ? run_start(subject, &how, error) : NULL;
    uint64_t warm_ns = 0;
    if (!run || !benchmark_watch(run, options, MOST_WARM_UP_NS, &warm_ns, error))
        return NULL;
    filter->iterations_only = true;
    filter->from = warm_ns;
    /* The shortest of runs, for the agent's last words. */
    return recorder_run(run->recorder, run->target, G_MINDOUBLE, error);
}
