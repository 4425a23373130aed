/* One process of a comparison while it runs: its events are read, its values timed, and its
 * counters or its recorder looked after. Times are seconds from its launch. */
#pragma once

#include "compare/counters.h"
#include "compare/warmup.h"
#include "record/recorder.h"
#include "run/run.h"

typedef struct {
    const Config *config;   /* or NULL */
    const GArray *counters; /* EventSpec, or NULL */
    bool observed;          /* under the agent and the sampler */
    AccessListener accesses;
    bool echo;
    double timeout_s;
} ProcessOptions;

typedef struct {
    SubjectRun *run;
    Target *target;
    Counters *counters;
    Recorder *recorder;
    Timeline *timeline;
    uint64_t start_ns;
    char *runtime_path;  /* from the last agent to say hello */
    bool ignores_values; /* its own output does not count, or no longer */
    bool finished;
} RunningProcess;

RunningProcess *process_start(Subject *subject, const ProcessOptions *options, GError **error);
void process_free(RunningProcess *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunningProcess, process_free)

/* Waits a moment for either process, and takes in what both have to say. `other` may be NULL. Fails
 * on Ctrl-C. */
bool process_step(RunningProcess *process, RunningProcess *other, GError **error);

/* Asks it to end, kills it if it lingers, and waits for that. */
bool process_stop(RunningProcess *process, GError **error);

double process_seconds(const RunningProcess *process, uint64_t time_ns);
double process_age_s(const RunningProcess *process);
