/* One process of a subject, and the timed values that it yields.
 *
 * The caller reads the target's events, itself or through a recorder, and shows each to the run:
 *
 *     g_autoptr(SubjectRun) run = subject_start(subject, &(TargetOptions){...}, error);
 *     for (TargetEvent event = {0}; event.kind != TARGET_FINISHED;) {
 *         target_next(subject_run_target(run), 100, &event);
 *         if (subject_run_observe(run, &event, &value)) ...
 *     }
 *
 * Stopping, the exit status and resource use are the target's business. */
#pragma once

#include "run/subject.h"
#include "target/target.h"

/* Times are on CLOCK_MONOTONIC. They are exact for a whole run, and for a benchmark under the
 * agent, whose values also arrive in order with the agent's other messages. Any other value comes
 * from a line of output: it ends when the line was read, which is later than the work ended, and a
 * metric's value starts where the one before it ended. */
typedef struct {
    uint64_t start_ns, end_ns;
    double cost; /* positive and finite, and lower is better */
} SubjectValue;

typedef struct SubjectRun SubjectRun;

/* Sizes a benchmark's iterations, which takes one short process. subject_start does it if it has
 * not been done, so call this only to keep that time apart. Does nothing for a command. */
bool subject_prepare(Subject *subject, GError **error);

/* The subject supplies `argv`, `directory` and, for a benchmark, WATCH_ITERATIONS. The options'
 * `environment` wins over the subject's settings. The subject must outlive the run. */
SubjectRun *subject_start(Subject *subject, const TargetOptions *options, GError **error);

Target *subject_run_target(const SubjectRun *run);

/* true if the event completes a value. A whole run yields its one value at TARGET_FINISHED, and
 * only if the program succeeded. */
bool subject_run_observe(SubjectRun *run, const TargetEvent *event, SubjectValue *value);

/* Fails if the program ended by itself with a failure or timed out, if it has yielded no value so
 * far, or if many lines that match the metric were of no use. The message gives the cause, and the
 * end of the program's output. */
bool subject_run_check(const SubjectRun *run, GError **error);

/* Frees the target too, which ends the process. */
void subject_run_free(SubjectRun *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SubjectRun, subject_run_free)
