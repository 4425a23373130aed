#include "compare/process.h"

#include "host/clock.h"
#include "host/interrupt.h"

#include <poll.h>
#include <signal.h>

enum {
    STEP_MS = 20,
    EVENTS_IN_STEP = 2000
};

static const double GRACE_S = 2;

RunningProcess *process_start(Subject *subject, const ProcessOptions *options, GError **error)
{
    g_autoptr(RunningProcess) process = g_new0(RunningProcess, 1);
    process->timeline = timeline_new();
    if (options->observed &&
        !(process->recorder = recorder_new(&(RecorderOptions){.events = "cpu-clock"}, error)))
        return NULL;
    TargetOptions launch = {
        .environment = options->config ? (const char *const *)options->config->settings : NULL,
        .without_agent = !options->observed,
        .watch = options->observed ? WATCH_CODE | WATCH_DETAIL | WATCH_GC : 0,
        .echo = options->echo,
        .hold = true,
        .accesses = options->accesses,
        .timeout_s = options->timeout_s,
    };
    if (!(process->run = subject_start(subject, &launch, error)))
        return NULL;
    process->target = subject_run_target(process->run);
    if (process->recorder && !recorder_start(process->recorder, process->target, error))
        return NULL;
    if (options->counters &&
        !(process->counters = counters_open(options->counters, target_pid(process->target), error)))
        return NULL;
    process->start_ns = clock_now_ns();
    return target_release(process->target, error) ? g_steal_pointer(&process) : NULL;
}

void process_free(RunningProcess *process)
{
    if (!process)
        return;
    recorder_free(process->recorder);
    subject_run_free(process->run);
    counters_free(process->counters);
    timeline_free(process->timeline);
    g_free(process->runtime_path);
    g_free(process);
}

double process_seconds(const RunningProcess *process, uint64_t time_ns)
{
    return ((double)time_ns - (double)process->start_ns) / NS_PER_SECOND;
}

double process_age_s(const RunningProcess *process)
{
    return process_seconds(process, clock_now_ns());
}

static void event_take(RunningProcess *process, const TargetEvent *event)
{
    SubjectValue value;
    if (subject_run_observe(process->run, event, &value) && !process->ignores_values)
        timeline_add(process->timeline, process_seconds(process, value.end_ns), value.cost);
    if (event->kind == TARGET_MESSAGE && event->message.type == MESSAGE_HELLO) {
        g_free(process->runtime_path);
        process->runtime_path = g_strdup(event->message.hello.runtime_path);
    }
    process->finished = event->kind == TARGET_FINISHED;
}

/* Whether it had anything to say. A flood is taken in parts, so that deadlines are still met. */
static bool events_take(RunningProcess *process)
{
    int taken = 0;
    for (TargetEvent event; process && !process->finished && taken < EVENTS_IN_STEP &&
                            target_next(process->target, 0, &event) != TARGET_IDLE;
         taken++)
        event_take(process, &event);
    return taken > 0;
}

static struct pollfd process_pollfd(const RunningProcess *process)
{
    return (struct pollfd){process && !process->finished ? target_fd(process->target) : -1, POLLIN};
}

bool process_step(RunningProcess *process, RunningProcess *other, GError **error)
{
    bool busy = events_take(process);
    busy |= events_take(other);
    if (process->recorder && !recorder_step(process->recorder, error))
        return false;
    struct pollfd waited[] = {process_pollfd(process), process_pollfd(other)};
    if (!busy)
        poll(waited, G_N_ELEMENTS(waited), STEP_MS);
    return interrupt_check(error);
}

bool process_stop(RunningProcess *process, GError **error)
{
    if (process->finished)
        return true;
    process->ignores_values = true;
    target_stop(process->target, SIGTERM, GRACE_S);
    while (!process->finished)
        if (!process_step(process, NULL, error))
            return false;
    return true;
}
