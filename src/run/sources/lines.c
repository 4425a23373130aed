/* A command that prints a --metric. A timing ends when its line was read, which is later than its
 * work ended, and starts where the one before it ended. */
#include "host/error.h"
#include "run/run.h"

typedef struct {
    uint64_t previous_ns;
} Lines;

static void line_observe(Run *run, const char *line, uint64_t time_ns)
{
    Lines *lines = run->state;
    GError *fault = NULL;
    double cost;
    LineKind kind = metric_read(run->subject->metric, line, &cost, &fault);
    if (kind == LINE_VALUE)
        timing_log_add(&run->timings, MAX(lines->previous_ns, run->start_ns), time_ns, cost);
    if (kind != LINE_OTHER)
        lines->previous_ns = time_ns;
    if (!fault)
        return;
    g_clear_error(&run->fault);
    run->fault = fault;
    run->dropped += kind == LINE_REFUSED || run->timings.count > 0;
    /* Later lines are unlikely to do better, and the program may never end. */
    run->failed = fault->code == JITSCOPE_ERROR_USAGE ||
                  (kind == LINE_REFUSED && run->dropped >= RUN_TIMINGS_FOR_A_DROPPED &&
                   run->timings.count <= RUN_TIMINGS_FOR_A_DROPPED * run->dropped);
}

/* On a terminal, what follows a carriage return is seen as a new line. */
static void observe(Run *run, const TargetEvent *event)
{
    g_auto(GStrv) lines = event->kind == TARGET_LINE ? g_strsplit(event->line, "\r", -1) : NULL;
    for (char **line = lines; line && *line && !run->failed; line++)
        line_observe(run, *line, event->time_ns);
}

const TimingSource source_lines = {
    .noun = "program",
    .unit = "",
    .silence = "matched no line of the program's output",
    .observe = observe,
    .state_size = sizeof(Lines),
};
