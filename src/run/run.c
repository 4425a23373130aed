#include "run/run.h"

#include <math.h>
#include <string.h>

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "run/sources/benchmark.h"

#define NS_PER_US 1e3

/* Long enough that the clock and the line printed after it cost about a percent, and short enough
 * that a slice of a few milliseconds holds several. */
#define ITERATION_US 1000.0
/* Time for a hot method to pass through two call-counting delays to its last tier. */
#define CALIBRATION_NS (500 * NS_PER_MS)
#define DEFAULT_SETUP_TIMEOUT_S 600.0
#define MAX_CALLS 10e6
/* Lines of no use are often the slowest or the quickest, and many would shift the median. */
#define VALUES_FOR_A_DROPPED_LINE 10

struct SubjectRun {
    Subject *subject;
    Target *target;
    bool iteration_events; /* rather than lines */
    uint64_t previous_ns;  /* when the value under way began; 0 between iterations */
    guint64 values;
    guint64 dropped;  /* lines that matched and were of no use, since the first value */
    GError *unusable; /* what was wrong with the latest such line */
    char *thrown;     /* the innermost exception that a benchmark printed */
};

/* The subject's settings that the caller's do not replace, then the caller's. */
static char **merge_environment(const Subject *subject, const char *const *changes)
{
    g_auto(GStrv) own = g_strdupv(subject->settings);
    if (subject->calls) {
        g_autofree char *calls = g_strdup_printf("%u", subject->calls);
        own = g_environ_setenv(own, BDN_CALLS_VARIABLE, calls, true);
    }
    for (const char *const *change = changes; change && *change; change++) {
        g_autofree char *name = g_strndup(*change, strcspn(*change, "="));
        own = g_environ_unsetenv(own, name);
    }
    g_autoptr(GStrvBuilder) merged = g_strv_builder_new();
    g_strv_builder_addv(merged, (const char **)own);
    if (changes)
        g_strv_builder_addv(merged, (const char **)changes);
    return g_strv_builder_end(merged);
}

static SubjectRun *launch(Subject *subject, TargetOptions options, GError **error)
{
    g_autoptr(SubjectRun) run = g_new0(SubjectRun, 1);
    g_auto(GStrv) environment = merge_environment(subject, options.environment);
    run->subject = subject;
    run->iteration_events = subject->timing == SUBJECT_ITERATIONS && !options.without_agent;
    run->previous_ns = subject->timing == SUBJECT_METRIC ? clock_now_ns() : 0;

    options.argv = (const char *const *)subject->argv;
    options.directory = subject->directory;
    options.environment = (const char *const *)environment;
    if (run->iteration_events)
        options.watch |= WATCH_ITERATIONS;
    run->target = target_launch(&options, error);
    return run->target ? g_steal_pointer(&run) : NULL;
}

/* Left to itself, BenchmarkDotNet sizes iterations before the code has left Tier0, and differently
 * in each process. So one process shows the fastest that a call gets, and all later ones share the
 * size that follows from it. */
static bool calibrate(Subject *subject, double timeout_s, GError **error)
{
    TargetOptions options = {.without_agent = true,
                             .timeout_s = timeout_s > 0 ? timeout_s : DEFAULT_SETUP_TIMEOUT_S};
    g_autoptr(SubjectRun) run = launch(subject, options, error);
    if (!run)
        return false;

    double least_cost = INFINITY;
    uint64_t enough_ns = UINT64_MAX;
    for (TargetEvent event = {0}; event.kind != TARGET_FINISHED && clock_now_ns() < enough_ns;) {
        SubjectValue value;
        if (!interrupt_check(error))
            return false;
        target_next(run->target, 100, &event);
        if (subject_run_observe(run, &event, &value)) {
            least_cost = MIN(least_cost, value.cost);
            enough_ns = MIN(enough_ns, value.end_ns + CALIBRATION_NS);
        }
    }
    if (!subject_run_check(run, error))
        return false;
    double calls = round(ITERATION_US / (least_cost * subject->operations_per_call));
    subject->calls = (guint)CLAMP(calls, 1, MAX_CALLS);
    return true;
}

static bool needs_calibration(const Subject *subject)
{
    return subject->timing == SUBJECT_ITERATIONS && subject->calls == 0;
}

bool subject_prepare(Subject *subject, GError **error)
{
    return !needs_calibration(subject) || calibrate(subject, 0, error);
}

SubjectRun *subject_start(Subject *subject, const TargetOptions *options, GError **error)
{
    if (needs_calibration(subject) && !calibrate(subject, options->timeout_s, error))
        return NULL;
    return launch(subject, *options, error);
}

Target *subject_run_target(const SubjectRun *run)
{
    return run->target;
}

static bool observe_exit(SubjectRun *run, SubjectValue *value)
{
    const TargetExit *exit = target_exit(run->target);
    if (run->values > 0 || !exit || exit->status != 0 || exit->stopped || exit->timed_out)
        return false;
    double seconds = (double)(exit->end_ns - exit->start_ns) / NS_PER_SECOND;
    *value = (SubjectValue){exit->start_ns, exit->end_ns, seconds};
    return true;
}

static bool observe_metric(SubjectRun *run, const TargetEvent *event, SubjectValue *value)
{
    g_autoptr(GError) fault = NULL;
    *value = (SubjectValue){run->previous_ns, event->time_ns};
    LineKind kind = metric_read(run->subject->metric, event->line, &value->cost, &fault);
    if (kind != LINE_OTHER)
        run->previous_ns = event->time_ns;
    if (fault) {
        g_clear_error(&run->unusable);
        run->unusable = g_steal_pointer(&fault);
        run->dropped += run->values > 0 || kind == LINE_REFUSED;
    }
    return kind == LINE_VALUE;
}

static bool observe_iteration_line(const TargetEvent *event, SubjectValue *value)
{
    double operations, nanoseconds;
    if (!line_read_iteration(event->line, &operations, &nanoseconds) ||
        nanoseconds >= (double)event->time_ns)
        return false;
    double cost = nanoseconds / NS_PER_US / operations;
    *value = (SubjectValue){event->time_ns - (uint64_t)nanoseconds, event->time_ns, cost};
    return true;
}

/* The time between the two events, rather than the printed one: lines and messages travel apart,
 * and a cost joined to the wrong moment would be credited to the wrong variant. */
static bool observe_iteration_event(SubjectRun *run, const TargetEvent *event, SubjectValue *value)
{
    const IterationMessage *iteration = &event->message.iteration;
    if (event->message.type != MESSAGE_ITERATION || iteration->stage != ITERATION_WORKLOAD_ACTUAL)
        return false;
    uint64_t start_ns = run->previous_ns;
    run->previous_ns = iteration->begins ? event->time_ns : 0;
    if (iteration->begins || !start_ns || event->time_ns <= start_ns || !iteration->operations)
        return false;
    double cost = (double)(event->time_ns - start_ns) / NS_PER_US / (double)iteration->operations;
    *value = (SubjectValue){start_ns, event->time_ns, cost};
    return true;
}

static bool observe(SubjectRun *run, const TargetEvent *event, SubjectValue *value)
{
    switch (run->subject->timing) {
    case SUBJECT_WHOLE:
        return event->kind == TARGET_FINISHED && observe_exit(run, value);
    case SUBJECT_METRIC:
        return event->kind == TARGET_LINE && observe_metric(run, event, value);
    case SUBJECT_ITERATIONS:
        if (run->iteration_events)
            return event->kind == TARGET_MESSAGE && observe_iteration_event(run, event, value);
        return event->kind == TARGET_LINE && observe_iteration_line(event, value);
    }
    return false;
}

bool subject_run_observe(SubjectRun *run, const TargetEvent *event, SubjectValue *value)
{
    const char *exception = event->kind == TARGET_LINE && run->subject->timing == SUBJECT_ITERATIONS
                                ? line_find_exception(event->line)
                                : NULL;
    if (exception) {
        g_free(run->thrown);
        run->thrown = g_strdup(exception);
    }
    bool complete = observe(run, event, value);
    run->values += complete;
    return complete;
}

bool subject_run_check(const SubjectRun *run, GError **error)
{
    const TargetExit *exit = target_exit(run->target);
    const Subject *subject = run->subject;
    bool failed = exit && (exit->timed_out || (exit->status != 0 && !exit->stopped));
    if (!failed && run->values > VALUES_FOR_A_DROPPED_LINE * run->dropped)
        return true;

    if (failed && run->thrown && !exit->timed_out)
        return error_set(error, JITSCOPE_ERROR_FAILED, "the benchmark threw %.500s", run->thrown);

    g_autofree char *tail = target_output_tail(run->target);
    g_autofree char *output = *g_strchomp(tail)
                                  ? g_strconcat("Its output ended with:\n", tail, NULL)
                                  : g_strdup("It printed nothing");
    const char *noun = subject->timing == SUBJECT_ITERATIONS ? "benchmark" : "program";
    if (failed) {
        g_autofree char *how = target_exit_describe(exit);
        return error_set(error, exit->timed_out ? JITSCOPE_ERROR_TIMEOUT : JITSCOPE_ERROR_FAILED,
                         "the %s %s. %s", noun, how, output);
    }
    if (run->unusable)
        return error_set(error, run->unusable->code, "%s", run->unusable->message);
    if (subject->timing == SUBJECT_METRIC)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "--metric '%s' matched no line of the program's output. %s",
                         metric_pattern(subject->metric), output);
    return error_set(error, JITSCOPE_ERROR_FAILED, "the %s %s. %s", noun,
                     subject->timing == SUBJECT_WHOLE ? "did not run to its end"
                                                      : "finished no iteration",
                     output);
}

void subject_run_free(SubjectRun *run)
{
    if (!run)
        return;
    target_free(run->target);
    g_clear_error(&run->unusable);
    g_free(run->thrown);
    g_free(run);
}
