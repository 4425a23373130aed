/* jitscope record: launches a program or attaches to one, and samples it into a file. */
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "cli/command.h"
#include "host/clock.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "profile/recording.h"
#include "record/recorder.h"
#include "report/format/text.h"
#include "target/process.h"

enum {
    SHELL_SIGNAL_BASE = 128
};

typedef struct {
    char **events;
    int frequency;
    bool stacks;
    char *path;
    int pid;
    double seconds;
    bool quiet;
} Options;

static void options_clear(Options *options)
{
    g_strfreev(options->events);
    g_free(options->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool options_check(const Options *options, char **program, GError **error)
{
    const char *fault = NULL;
    bool launches = program && *program;
    if (!launches && !options->pid)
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

static Recorder *recorder_for(const Options *options, char **program, GError **error)
{
    g_autofree char *events = options->events ? g_strjoinv(",", options->events) : NULL;
    g_autofree char *command =
        options->pid ? process_command_line(options->pid) : g_strjoinv(" ", program);
    return recorder_new(&(RecorderOptions){.events = events,
                                           .frequency = (unsigned)options->frequency,
                                           .stacks = options->stacks,
                                           .path = options->path,
                                           .file_only = true,
                                           .command = command},
                        error);
}

static void outcome_print(const Options *options, const Recorder *recorder, const Profile *profile)
{
    const char *path = recorder_path(recorder);
    if (!g_str_equal(path, options->path))
        text_print(stderr, TEXT_WARNING,
                   "jitscope: this run failed, so %s is still the earlier recording. Read this one "
                   "with -i %s\n",
                   options->path, path);
    if (options->quiet)
        return;
    text_print_doubts(stderr, TEXT_DIM, "jitscope: ", profile->notes);
    uint64_t samples = 0;
    for (guint i = 0; i < profile->events->len; i++)
        samples += g_array_index(profile->events, ProfileEvent, i).samples;
    text_print(stderr, profile->lost ? TEXT_WARNING : TEXT_PLAIN,
               "jitscope: wrote %" PRIu64 " samples (%" PRIu64 " lost) over %.2f s to %s\n",
               samples, profile->lost,
               (double)(profile->end_time - profile->start_time) / NS_PER_SECOND, path);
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
static bool program_follow(const Options *options, Recorder *recorder, Target *target,
                           GError **error)
{
    double deadline = clock_now_seconds() + options->seconds;
    sigset_t held = signals_hold();
    bool written = true;
    for (bool finished = false; !finished;) {
        written &= recorder_poll(recorder, target, &finished, written ? error : NULL);
        if (!written || (options->seconds > 0 && clock_now_seconds() >= deadline))
            recorder_set_sampling(recorder, false);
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

static int launch_record(const Options *options, char **program, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Recorder) recorder = recorder_for(options, program, error);
    if (!recorder)
        return EXIT_OWN_FAILURE;
    target = target_launch(&(TargetOptions){.argv = (const char *const *)program,
                                            .streams = STREAMS_INHERITED,
                                            .watch = WATCH_EVERYTHING | WATCH_UNHURRIED,
                                            .hold = true},
                           error);
    signal(SIGPIPE, SIG_IGN);
    if (!target || !recorder_start(recorder, target, error) || !target_release(target, error) ||
        !program_follow(options, recorder, target, error))
        return EXIT_OWN_FAILURE;

    g_autoptr(GError) absence = NULL;
    if (!target_check_agent(target, &absence)) {
        g_autofree char *note = g_strdup_printf("No managed code is named: %s", absence->message);
        RecordSink sink = recorder_sink(recorder);
        record_send(&sink, &(Record){RECORD_NOTE, .note = note});
    }
    if (absence || program_failed(target_exit(target))) {
        g_autofree char *how = target_exit_describe(target_exit(target));
        recorder_mark_failed(recorder, how);
    }
    g_autoptr(Profile) profile = recorder_finish(recorder, error);
    if (!profile)
        return EXIT_OWN_FAILURE;
    outcome_print(options, recorder, profile);
    return target_exit(target)->status;
}

static int attach_record(const Options *options, GError **error)
{
    g_autoptr(Target) target = NULL;
    g_autoptr(Recorder) recorder = recorder_for(options, NULL, error);
    if (!recorder)
        return EXIT_OWN_FAILURE;
    interrupt_catch();
    signal(SIGPIPE, SIG_IGN);
    target = target_attach(options->pid, WATCH_EVERYTHING, error);
    if (!target || !recorder_start(recorder, target, error))
        return EXIT_OWN_FAILURE;
    if (!options->quiet && options->seconds == 0)
        text_print(stderr, TEXT_PLAIN,
                   "jitscope: recording process %d; Ctrl-C ends the recording\n", options->pid);
    g_autoptr(Profile) profile = recorder_run(recorder, target, options->seconds, error);
    interrupt_clear();
    if (!profile)
        return EXIT_OWN_FAILURE;
    outcome_print(options, recorder, profile);
    return EXIT_SUCCESS;
}

static int record_run(const Command *command, char **arguments, GError **error)
{
    g_auto(Options) options = {.frequency = RECORDER_DEFAULT_FREQUENCY};
    const GOptionEntry table[] = {
        {"event", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &options.events,
         "Sample these events, by perf's names (default: cycles, or else cpu-clock)", "EVENT,..."},
        {"freq", 'F', 0, G_OPTION_ARG_INT, &options.frequency,
         "Take this many samples a second (default: " G_STRINGIFY(RECORDER_DEFAULT_FREQUENCY) ")",
         "HZ"},
        {"stacks", 'g', 0, G_OPTION_ARG_NONE, &options.stacks, "Take call stacks", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options.path,
         "Write this file (default: " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"pid", 'p', 0, G_OPTION_ARG_INT, &options.pid, "Attach to this running process", "PID"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds,
         "Stop sampling after this long; the program goes on", "N"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &options.quiet, "Print nothing but errors", NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *const[]){table, NULL}, &line,
                       error) ||
        !command_refuse_words(&line, error) || !options_check(&options, line.program, error))
        return EXIT_OWN_FAILURE;
    if (!options.path)
        options.path = g_strdup(RECORDING_DEFAULT_PATH);
    return options.pid ? attach_record(&options, error)
                       : launch_record(&options, line.program, error);
}

const Command command_record = {
    .name = "record",
    .summary = "Sample a .NET program into a recording",
    .usage = "(-- COMMAND... | -p PID [--seconds N])",
    .description =
        "Runs the command, or attaches to a running process, and writes its samples and\n"
        "its compiled code to one file for report, annotate and phases. Child processes\n"
        "are included. The program keeps its standard streams, and its exit status\n"
        "becomes jitscope's; jitscope's own failures exit with 125.\n\n"
        "An earlier recording of the same name is kept as FILE.old. A run that fails\n"
        "leaves a good recording in place, and is written to FILE.partial.",
    .examples = "  jitscope record -- dotnet app.dll\n"
                "  jitscope record -g -e cycles,L1-dcache-load-misses -- dotnet run -c Release\n"
                "  jitscope record -p 4242 --seconds 10 -o server.rec\n",
    .passes_status = true,
    .run = record_run,
};
