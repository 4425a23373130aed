/* One process of a subject, and the timings that it yields. All that is timed runs this way.
 *
 *     g_autoptr(Run) run = run_start(subject, &options, error);
 *     while (!run_is_over(run) && ...more is wanted of run->timings...)
 *         run_step(run, RUN_WAIT_MS, error);
 *     run_stop(run, grace_s);
 *     run_check(run, error);
 *
 * Whoever wants the process's events too subscribes to its target before the first step. */
#pragma once

#include "record/recorder.h"
#include "run/counters.h"
#include "run/subject.h"
#include "run/timings.h"

enum {
    RUN_WAIT_MS = 20,
    /* Lines of no use are often the slowest or the quickest, and more would shift the median. */
    RUN_TIMINGS_FOR_A_DROPPED = 10,
};

typedef struct {
    /* The subject supplies `argv` and `directory`, and `environment` wins over its settings. */
    TargetOptions launch;
    Recorder *recorder;     /* a new one, which is taken over even on failure; or NULL */
    const GArray *counters; /* EventSpec, or NULL */
} RunOptions;

struct Run {
    Subject *subject;
    TargetOptions launch; /* as given, less its environment */
    Target *target;
    Recorder *recorder; /* NULL unless asked for, like `counters` */
    Counters *counters;
    TimingLog timings;
    uint64_t start_ns;
    uint64_t last_code_ns; /* when any method was last compiled */
    char *runtime_path;    /* from the last agent to say hello */
    bool finished;

    /* Set by the source. */
    void *state;
    Run *helper;       /* a process of its own, which is stepped with this one */
    uint64_t ready_ns; /* when a server was ready; else 0 */
    guint64 dropped;   /* timings that could not be read */
    GError *fault;     /* why the latest was dropped, or why it has failed */
    bool failed;       /* no more timings will come, and none is to be believed */
};

/* The subject must outlive the run. */
Run *run_start(Subject *subject, const RunOptions *options, GError **error);
/* Kills what is left of the process. */
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Takes in the news there is, after waiting for some. Lines that are read later were written later.
 * Fails on Ctrl-C. */
bool run_step(Run *run, int wait_ms, GError **error);

/* Asks the process to end, kills it after `grace_s`, and waits. It yields no more timings. */
void run_stop(Run *run, double grace_s);

/* Fails if the program failed or timed out, has yielded no timing so far, or had many dropped. The
 * message gives the cause, and the end of the program's output. */
bool run_check(const Run *run, GError **error);

static inline bool run_is_over(const Run *run)
{
    return run->finished || run->failed;
}

/* From the launch. */
double run_seconds(const Run *run, uint64_t time_ns);

/* For sources: gives up on the run, with a sentence that the end of its output may follow. */
void run_fail(Run *run, bool with_output, const char *format, ...) G_GNUC_PRINTF(3, 4);
