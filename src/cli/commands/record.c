/* jitscope record: launches a program or attaches to one, and samples it into a file. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/progress.h"
#include "host/clock.h"
#include "profile/recording.h"
#include "record/capture.h"
#include "report/format/text.h"
#include "stats/spell.h"

static void outcome_print(const CaptureOptions *options, const Capture *capture, bool quiet)
{
    const Profile *profile = capture->profile;
    const char *path = capture->path;
    if (!g_str_equal(path, options->path))
        text_print(stderr, TEXT_WARNING,
                   "jitscope: this run failed, so %s is still the earlier recording. Read this one "
                   "with -i %s\n",
                   options->path, path);
    if (quiet)
        return;
    text_print_doubts(stderr, TEXT_DIM, "jitscope: ", profile->notes);
    uint64_t samples = 0;
    for (guint i = 0; i < profile->events->len; i++)
        samples += g_array_index(profile->events, ProfileEvent, i).samples;
    text_print(
        stderr, profile->lost ? TEXT_WARNING : TEXT_PLAIN,
        "jitscope: wrote %" PRIu64 " samples (%" PRIu64 " lost) over %s to %s\n", samples,
        profile->lost,
        spell_duration((double)(profile->end_time - profile->start_time) / NS_PER_SECOND).text,
        path);
}

static int record_run(const Command *command, char **arguments, GError **error)
{
    CaptureOptions options = {.frequency = RECORDER_DEFAULT_FREQUENCY, .file_only = true};
    g_auto(GStrv) events = NULL;
    g_autofree char *path = NULL;
    bool quiet = false;
    const GOptionEntry table[] = {
        {"event", 'e', 0, G_OPTION_ARG_STRING_ARRAY, &events,
         "Sample these events, by perf's names (default: cycles, or else cpu-clock)", "EVENT,..."},
        {"freq", 'F', 0, G_OPTION_ARG_INT, &options.frequency,
         "Take this many samples a second (default: " G_STRINGIFY(RECORDER_DEFAULT_FREQUENCY) ")",
         "HZ"},
        {"stacks", 'g', 0, G_OPTION_ARG_NONE, &options.stacks, "Take call stacks", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path,
         "Write this file (default: " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"pid", 'p', 0, G_OPTION_ARG_INT, &options.pid, "Attach to this running process", "PID"},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.seconds,
         "Stop sampling after this long; the program goes on", "N"},
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print nothing but errors", NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *const[]){table, NULL}, &line,
                       error) ||
        !command_refuse_words(&line, error))
        return EXIT_OWN_FAILURE;
    g_autoptr(Progress) progress = quiet ? NULL : progress_new();
    options.program = line.program;
    options.events = events;
    options.path = path ? path : RECORDING_DEFAULT_PATH;
    options.progress = progress;
    g_auto(Capture) capture = {0};
    if (!capture_options_check(&options, true, error) || !capture_run(&options, &capture, error))
        return EXIT_OWN_FAILURE;
    outcome_print(&options, &capture, quiet);
    return capture.status;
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
