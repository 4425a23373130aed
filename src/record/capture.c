#include "record/capture.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "target/process.h"

enum {
    SHELL_SIGNAL_BASE = 128
};

bool capture_options_check(const CaptureOptions *options, bool needs_target, GError **error)
{
    const char *fault = NULL;
    bool launches = options->program && *options->program;
    if (needs_target && !launches && !options->pid)
        fault = "name a program after --, or a running one with -p";
    else if (launches && options->pid)
        fault = "-p and a command exclude each other";
    else if (options->pid < 0)
        fault = "-p takes a process id";
    else if (options->frequency < 1)
        fault = "-F takes a number of samples a second, from 1";
    else if (!(options->seconds >= 0))
        fault = "--seconds cannot be negative";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

/* A benchmark's samples count only within its iterations, which are shorter than a burst. */
Recorder *capture_recorder_new(const CaptureOptions *options, const char *command, GError **error)
{
    bool may_burst = (options->program || options->pid) && !options->events &&
                     options->frequency == RECORDER_DEFAULT_FREQUENCY;
    g_autofree char *events = options->events ? g_strjoinv(",", options->events) : NULL;
    return recorder_new(&(RecorderOptions){.events = events,
                                           .frequency = (unsigned)options->frequency,
                                           .stacks = options->stacks,
                                           .may_burst = may_burst,
                                           .path = options->path,
                                           .file_only = options->file_only,
                                           .command = command},
                        error);
}

/* From now on these signals wait for signals_pass_on, so that we outlast the program. */
static sigset_t signals_hold(void)
{
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&held, numbers[i]);
    sigprocmask(SIG_BLOCK, &held, NULL);
    return held;
}

/* The terminal sends Ctrl-C to the program as well; a signal that came to us alone is passed on.
 * Either way the program decides whether it ends. */
static void signals_pass_on(const sigset_t *held, const Target *target)
{
    siginfo_t about;
    while (sigtimedwait(held, &about, &(struct timespec){0}) > 0)
        if (about.si_code != SI_KERNEL && !target_exit(target))
            kill(target_pid(target), about.si_signo);
}

/* Follows the program to its end. A full disk ends the recording, but never the program. */
static bool program_follow(const CaptureOptions *options, Recorder *recorder, Target *target,
                           GError **error)
{
    double deadline = clock_now_seconds() + options->seconds;
    sigset_t held = signals_hold();
    bool written = true, timed = options->seconds > 0;
    for (bool finished = false; !finished;) {
        written &= recorder_poll(recorder, target, &finished, written ? error : NULL);
        if (target_is_building(target))
            deadline = clock_now_seconds() + options->seconds;
        bool is_due = timed && !finished && clock_now_seconds() >= deadline;
        if (!written || is_due)
            recorder_set_sampling(recorder, false);
        if (is_due) {
            timed = false;
            progress_note(options->progress, "jitscope: sampling is over. The result comes when "
                                             "the program ends; Ctrl-C ends it.");
        }
        signals_pass_on(&held, target);
    }
    return written;
}

/* Ctrl-C and its kin are how a server is meant to end. */
static bool program_failed(const TargetExit *exit)
{
    int number = exit->status - SHELL_SIGNAL_BASE;
    return exit->status != 0 && number != SIGINT && number != SIGTERM && number != SIGHUP;
}

/* The program inherits its streams, so ours is swapped while it is forked. */
static Target *program_launch(const CaptureOptions *options, GError **error)
{
    int ours = options->output ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    if (ours >= 0)
        dup2(options->output, STDOUT_FILENO);
    Target *target = target_launch(&(TargetOptions){.argv = (const char *const *)options->program,
                                                    .streams = STREAMS_INHERITED,
                                                    .watch = WATCH_EVERYTHING | WATCH_UNHURRIED,
                                                    .hold = true},
                                   error);
    if (ours >= 0) {
        dup2(ours, STDOUT_FILENO);
        close(ours);
    }
    return target;
}

static Profile *program_record(const CaptureOptions *options, Recorder *recorder, Target *target,
                               Capture *capture, GError **error)
{
    if (!target_release(target, error) || !program_follow(options, recorder, target, error))
        return NULL;
    if (!target_check_agent(target, &capture->absence)) {
        g_autofree char *note =
            g_strdup_printf("No managed code is named: %s", capture->absence->message);
        RecordSink sink = recorder_sink(recorder);
        record_send(&sink, &(Record){RECORD_NOTE, .note = note});
    }
    capture->status = target_exit(target)->status;
    if (capture->absence || program_failed(target_exit(target))) {
        capture->failure = target_exit_describe(target_exit(target));
        if (options->path)
            recorder_mark_failed(recorder, capture->failure);
    }
    return recorder_finish(recorder, error);
}

static Profile *process_record(const CaptureOptions *options, Recorder *recorder, Target *target,
                               GError **error)
{
    if (options->seconds == 0)
        progress_note(options->progress,
                      "jitscope: recording process %d; Ctrl-C ends the recording", options->pid);
    Profile *profile = recorder_run(recorder, target, options->seconds, error);
    interrupt_clear();
    return profile;
}

bool capture_run(const CaptureOptions *options, Capture *capture, GError **error)
{
    g_autofree char *command =
        options->pid ? process_command_line(options->pid) : g_strjoinv(" ", options->program);
    g_autoptr(Target) target = NULL;
    g_autoptr(Recorder) recorder = capture_recorder_new(options, command, error);
    if (!recorder)
        return false;
    if (options->pid)
        interrupt_catch();
    else
        target = program_launch(options, error);
    signal(SIGPIPE, SIG_IGN);
    if (options->pid)
        target = target_attach(options->pid, WATCH_EVERYTHING, error);
    if (!target || !recorder_start(recorder, target, error))
        return false;
    capture->profile = options->pid ? process_record(options, recorder, target, error)
                                    : program_record(options, recorder, target, capture, error);
    capture->path = options->path ? g_strdup(recorder_path(recorder)) : NULL;
    return capture->profile != NULL;
}

void capture_clear(Capture *capture)
{
    profile_free(capture->profile);
    g_free(capture->path);
    g_free(capture->failure);
    g_clear_error(&capture->absence);
}
