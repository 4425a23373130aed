#include "run/sources/benchmark.h"

#include "host/clock.h"
#include "run/run.h"

#include <math.h>
#include <string.h>

#define NS_PER_US 1e3

/* Long enough that the clock and the line printed after it cost about a percent, and short enough
 * that a slice of a few milliseconds holds several. */
#define ITERATION_US 1000.0
/* Time for a hot method to pass through two call-counting delays to its last tier. */
#define CALIBRATION_NS (500 * NS_PER_MS)
#define DEFAULT_SETUP_TIMEOUT_S 600.0
#define MAX_CALLS 10e6

typedef struct {
    uint64_t began_ns; /* of the iteration under way, or 0 */
    char thrown[500];  /* the innermost exception that it printed */
} Benchmark;

/* Returns what follows the number, or NULL unless it and its inverse are positive and finite. */
static const char *read_positive(const char *text, double *value)
{
    char *end;
    *value = g_ascii_strtod(text, &end);
    return *value > 0 && isnormal(*value) ? end : NULL;
}

static const char *skip(const char *text, const char *expected)
{
    return text && g_str_has_prefix(text, expected) ? text + strlen(expected) : NULL;
}

bool line_read_iteration(const char *line, double *operations, double *nanoseconds)
{
    /* A benchmark may have printed something with no line end just before. */
    const char *text = skip(strstr(line, "WorkloadActual "), "WorkloadActual ");
    if (text)
        text = skip(text + strspn(text, " 0123456789"), ": ");
    if (!text)
        return false;
    text = skip(read_positive(text, operations), " op, ");
    return text && skip(read_positive(text, nanoseconds), " ns");
}

const char *line_find_exception(const char *line)
{
    const char *inner = skip(line, " ---> ");
    const char *type = inner ? inner : line;
    const char *suffix = strstr(type, "Exception: ");
    return suffix && suffix < strchrnul(type, ' ') ? type : NULL;
}

/* The time between the two events, rather than the printed one: lines and messages travel apart,
 * and a cost joined to the wrong moment would be credited to the wrong variant. */
static void iteration_observe(Run *run, const IterationMessage *iteration, uint64_t time_ns)
{
    Benchmark *benchmark = run->state;
    uint64_t start_ns = benchmark->began_ns;
    benchmark->began_ns = iteration->begins ? time_ns : 0;
    if (!iteration->begins && start_ns && time_ns > start_ns && iteration->operations)
        timing_log_add(&run->timings, start_ns, time_ns,
                       (double)(time_ns - start_ns) / NS_PER_US / (double)iteration->operations);
}

static void line_observe(Run *run, const char *line, uint64_t time_ns)
{
    Benchmark *benchmark = run->state;
    double operations, nanoseconds;
    if (line_find_exception(line))
        g_strlcpy(benchmark->thrown, line_find_exception(line), sizeof benchmark->thrown);
    if (run->launch.without_agent && line_read_iteration(line, &operations, &nanoseconds) &&
        nanoseconds < (double)time_ns)
        timing_log_add(&run->timings, time_ns - (uint64_t)nanoseconds, time_ns,
                       nanoseconds / NS_PER_US / operations);
}

static void observe(Run *run, const TargetEvent *event)
{
    const Message *message = &event->message;
    const TargetExit *exit = target_exit(run->target);
    const char *thrown = ((Benchmark *)run->state)->thrown;
    if (event->kind == TARGET_LINE)
        line_observe(run, event->line, event->time_ns);
    else if (event->kind == TARGET_MESSAGE && message->type == MESSAGE_ITERATION &&
             message->iteration.stage == ITERATION_WORKLOAD_ACTUAL)
        iteration_observe(run, &message->iteration, event->time_ns);
    else if (event->kind == TARGET_FINISHED && *thrown && exit->status != 0 && !exit->timed_out)
        run_fail(run, false, "the benchmark threw %s", thrown);
}

/* Left to itself, BenchmarkDotNet sizes iterations before the code has left Tier0, and differently
 * in each process. So one process shows the fastest that a call gets, and all later ones share the
 * size that follows from it. */
static bool calibrate(Subject *subject, double timeout_s, GError **error)
{
    TimingSource unprepared = source_benchmark;
    unprepared.prepare = NULL;
    Subject pilot = *subject;
    pilot.source = &unprepared;
    RunOptions options = {{.without_agent = true, .timeout_s = timeout_s}};
    g_autoptr(Run) run = run_start(&pilot, &options, error);
    const TimingLog *log = run ? &run->timings : NULL;
    while (run && !run_is_over(run) &&
           (log->count == 0 || clock_now_ns() < log->first_ns + CALIBRATION_NS))
        if (!run_step(run, RUN_WAIT_MS, error))
            return false;
    if (!run || !run_check(run, error))
        return false;
    double least_cost = selection_quantile(timing_log_select(log, (Window){0}), 0);
    double calls = round(ITERATION_US / (least_cost * subject->operations_per_call));
    subject->calls = (guint)CLAMP(calls, 1, MAX_CALLS);
    return true;
}

static bool prepare(Run *run, GError **error)
{
    Subject *subject = run->subject;
    double timeout_s = run->launch.timeout_s > 0 ? run->launch.timeout_s : DEFAULT_SETUP_TIMEOUT_S;
    if (subject->calls == 0 && !calibrate(subject, timeout_s, error))
        return false;
    g_autofree char *calls = g_strdup_printf("%u", subject->calls);
    subject->settings = g_environ_setenv(subject->settings, BDN_CALLS_VARIABLE, calls, true);
    return true;
}

const TimingSource source_benchmark = {
    .noun = "benchmark",
    .unit = "us/op",
    .silence = "the benchmark finished no iteration",
    .iterates = true,
    .watch = WATCH_ITERATIONS,
    .prepare = prepare,
    .observe = observe,
    .state_size = sizeof(Benchmark),
};
