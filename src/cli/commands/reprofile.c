/* jitscope reprofile: has a running process profile and optimise methods afresh. */
#include <stdlib.h>

#include "cli/command.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "report/reprofile.h"

static bool options_check(const ReprofileOptions *options, GError **error)
{
    const char *fault = NULL;
    if (options->pid <= 0)
        fault = "name the process with -p PID";
    else if (!(options->renewal.sample_seconds >= 0) || !(options->renewal.wait_seconds >= 0))
        fault = "--seconds and --timeout cannot be negative";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

static int reprofile_command(const Command *command, char **arguments, GError **error)
{
    ReprofileOptions options = {.renewal = {.sample_seconds = 0.5, .wait_seconds = 10}};
    bool dry_run = false, json = false, tiered = false;
    const GOptionEntry table[] = {
        {"pid", 'p', 0, G_OPTION_ARG_INT, &options.pid, "Attach to this running process", "PID"},
        {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only list what would be recompiled",
         NULL},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.renewal.sample_seconds,
         "Sample for this long, before and after (default: 0.5)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options.renewal.wait_seconds,
         "Wait this long for a method to be called (default: 10)", "SECONDS"},
        {"tiered", 0, 0, G_OPTION_ARG_NONE, &tiered,
         "Do not hook the JIT: go through the runtime's tiers", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *const[]){table, NULL}, &line,
                       error) ||
        !command_refuse_program(&line, error) || !options_check(&options, error))
        return EXIT_FAILURE;
    options.patterns = (const char *const *)line.words;
    options.dry_run = dry_run;
    options.renewal.through_tiers = tiered;
    interrupt_catch();
    g_autoptr(Reprofile) result = reprofile_run(&options, error);
    if (!result)
        return EXIT_FAILURE;
    if (json) {
        g_autoptr(json_t) document = reprofile_json(result);
        json_document_print(stdout, document);
    } else {
        reprofile_print(stdout, result);
    }
    return reprofile_count_unmended(result) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command command_reprofile = {
    .name = "reprofile",
    .summary = "Have a running process profile and optimise methods afresh",
    .usage = "-p PID [METHOD...]",
    .description =
        "The runtime optimises a method once, for the behaviour that it saw first. This\n"
        "profiles methods again, optimises them for what they do now, and keeps the new\n"
        "code unless it is slower. With no METHOD it samples the process briefly and\n"
        "chooses the stale ones. METHOD is any part of one method's name. The exit status\n"
        "is 1 if a stale or named method is not mended.\n\n"
        "The methods are slower for a moment, while they count. If jitscope is killed, the\n"
        "process gets its old code back. The agent stays in the process, and no other\n"
        "profiler can attach afterwards.",
    .examples = "  jitscope reprofile -p 4242 --dry-run\n"
                "  jitscope reprofile -p 4242\n"
                "  jitscope reprofile -p 4242 Node.Process 'Codec.Decode(byte[])'\n",
    .run = reprofile_command,
};
