#include "run/run.h"

#include "host/clock.h"
#include "host/error.h"
#include "host/format.h"
#include "host/interrupt.h"

#include <poll.h>
#include <signal.h>
#include <string.h>

#define LONGEST_STEP_NS (5 * NS_PER_MS) /* a flood of output never leaves the target idle */

static Target *launch(const Subject *subject, TargetOptions options, GError **error)
{
    g_auto(GStrv) own = g_strdupv(subject->settings);
    g_autoptr(GStrvBuilder) merged = g_strv_builder_new();
    for (const char *const *change = options.environment; change && *change; change++) {
        g_autofree char *name = g_strndup(*change, strcspn(*change, "="));
        own = g_environ_unsetenv(own, name);
        g_strv_builder_add(merged, *change);
    }
    g_strv_builder_addv(merged, (const char **)own);
    g_auto(GStrv) environment = g_strv_builder_end(merged);
    options.argv = (const char *const *)subject->argv;
    options.directory = subject->directory;
    options.environment = (const char *const *)environment;
    options.watch |= options.without_agent ? 0 : subject->source->watch;
    options.hold = true;
    return target_launch(&options, error);
}

Run *run_start(Subject *subject, const RunOptions *options, GError **error)
{
    const TimingSource *source = subject->source;
    g_autoptr(Run) run = g_new(Run, 1);
    *run = (Run){subject, options->launch, .recorder = options->recorder,
                 .state = g_malloc0(source->state_size)};
    run->launch.environment = NULL;
    timing_log_init(&run->timings);
    if ((source->prepare && !source->prepare(run, error)) ||
        !(run->target = launch(subject, options->launch, error)) ||
        (run->recorder && !recorder_start(run->recorder, run->target, error)))
        return NULL;
    if (options->counters &&
        !(run->counters = counters_open(options->counters, target_pid(run->target), error)))
        return NULL;
    run->start_ns = clock_now_ns();
    return target_release(run->target, error) ? g_steal_pointer(&run) : NULL;
}

void run_free(Run *run)
{
    if (!run)
        return;
    run_free(run->helper);
    recorder_free(run->recorder);
    target_free(run->target);
    counters_free(run->counters);
    timing_log_clear(&run->timings);
    if (run->subject->source->clear)
        run->subject->source->clear(run->state);
    g_free(run->state);
    g_free(run->runtime_path);
    g_clear_error(&run->fault);
    g_free(run);
}

/* Whether it had anything to say. */
static bool news_take(Run *run)
{
    uint64_t end_ns = clock_now_ns() + LONGEST_STEP_NS;
    bool any = false;
    for (TargetEvent event; run && !run->finished && (!any || clock_now_ns() < end_ns) &&
                            target_next(run->target, 0, &event) != TARGET_IDLE;
         any = true) {
        run->finished = event.kind == TARGET_FINISHED;
        if (!run->failed)
            run->subject->source->observe(run, &event);
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_CODE)
            run->last_code_ns = event.time_ns;
        if (event.kind == TARGET_MESSAGE && event.message.type == MESSAGE_HELLO) {
            g_free(run->runtime_path);
            run->runtime_path = g_strdup(event.message.hello.runtime_path);
        }
    }
    return any;
}

bool run_step(Run *run, int wait_ms, GError **error)
{
    bool busy = news_take(run);
    busy |= news_take(run->helper);
    if (!busy && wait_ms && !run->finished) {
        struct pollfd waited[] = {{target_fd(run->target), POLLIN},
                                  {run->helper ? target_fd(run->helper->target) : -1, POLLIN}};
        poll(waited, G_N_ELEMENTS(waited), wait_ms);
        news_take(run);
        news_take(run->helper);
    }
    const TimingSource *source = run->subject->source;
    return (run_is_over(run) || !source->step || source->step(run, error)) &&
           (!run->recorder || recorder_step(run->recorder, error)) && interrupt_check(error);
}

void run_stop(Run *run, double grace_s)
{
    g_clear_pointer(&run->helper, run_free);
    if (run->finished)
        return;
    target_stop(run->target, SIGTERM, grace_s);
    target_wait(run->target);
    run->finished = true;
}

double run_seconds(const Run *run, uint64_t time_ns)
{
    return ((double)time_ns - (double)run->start_ns) / NS_PER_SECOND;
}

static bool error_set_with_output(const Run *run, const char *sentence, GError **error)
{
    const TargetExit *exit = target_exit(run->target);
    g_autofree char *tail = target_output_tail(run->target);
    return error_set(
        error, exit && exit->timed_out ? JITSCOPE_ERROR_TIMEOUT : JITSCOPE_ERROR_FAILED, "%s. %s%s",
        sentence, *g_strchomp(tail) ? "Its output ended with:\n" : "It printed nothing", tail);
}

void run_fail(Run *run, bool with_output, const char *format, ...)
{
    g_autofree char *sentence = FORMAT_ARGUMENTS(format);
    g_clear_error(&run->fault);
    run->failed = with_output ? !error_set_with_output(run, sentence, &run->fault)
                              : !error_set(&run->fault, JITSCOPE_ERROR_FAILED, "%s", sentence);
}

bool run_check(const Run *run, GError **error)
{
    const TargetExit *exit = target_exit(run->target);
    const Subject *subject = run->subject;
    if (!run->failed && exit && (exit->timed_out || (exit->status != 0 && !exit->stopped))) {
        g_autofree char *how = target_exit_describe(exit);
        g_autofree char *sentence = g_strdup_printf("the %s %s", subject->source->noun, how);
        return error_set_with_output(run, sentence, error);
    }
    if (!run->failed && run->timings.count > RUN_TIMINGS_FOR_A_DROPPED * run->dropped)
        return true;
    if (run->fault)
        return error_set(error, run->fault->code, "%s", run->fault->message);
    g_autofree char *sentence =
        subject->metric ? g_strdup_printf("--metric '%s' %s", metric_pattern(subject->metric),
                                          subject->source->silence)
                        : g_strdup(subject->source->silence);
    return error_set_with_output(run, sentence, error);
}
