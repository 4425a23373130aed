/* A command that is timed whole: one timing, its wall time, if it succeeds. */
#include "host/clock.h"
#include "run/run.h"

static void observe(Run *run, const TargetEvent *event)
{
    const TargetExit *exit = target_exit(run->target);
    if (event->kind == TARGET_FINISHED && exit->status == 0 && !exit->timed_out)
        timing_log_add(&run->timings, exit->start_ns, exit->end_ns,
                       (double)(exit->end_ns - exit->start_ns) / NS_PER_SECOND);
}

const TimingSource source_whole = {
    .noun = "program",
    .unit = "s",
    .silence = "the program did not run to its end",
    .whole = true,
    .observe = observe,
};
