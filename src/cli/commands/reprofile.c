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
    else if (!(options->sample_seconds >= 0) || !(options->wait_seconds >= 0))
        fault = "--seconds and --timeout cannot be negative";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

static int reprofile_command(const Command *command, char **arguments, GError **error)
{
    ReprofileOptions options = {.sample_seconds = 0.5, .wait_seconds = 10};
    bool dry_run = false, json = false;
    const GOptionEntry table[] = {
        {"pid", 'p', 0, G_OPTION_ARG_INT, &options.pid, "Attach to this running process", "PID"},
        {"dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run, "Only list what would be recompiled",
         NULL},
        {"seconds", 0, 0, G_OPTION_ARG_DOUBLE, &options.sample_seconds,
         "Sample for this long, before and after (default: 0.5)", "N"},
        {"timeout", 0, 0, G_OPTION_ARG_DOUBLE, &options.wait_seconds,
         "Wait this long for the new optimised code (default: 10)", "SECONDS"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        G_OPTION_ENTRY_NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *const[]){table, NULL}, &line,
                       error) ||
        !command_refuse_program(&line, error) || !options_check(&options, error))
        return EXIT_FAILURE;
    options.patterns = (const char *const *)line.words;
    options.dry_run = dry_run;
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
    return EXIT_SUCCESS;
}

const Command command_reprofile = {
    .name = "reprofile",
    .summary = "Have a running process profile and optimise methods afresh",
    .usage = "-p PID [METHOD...]",
    .description =
        "The runtime optimises a method once, for the behaviour that it saw first. This\n"
        "sends methods through the tiers again, with the callers that inlined them. With\n"
        "no METHOD it samples the process briefly and chooses the stale ones. METHOD is\n"
        "any part of one method's name.\n\n"
        "The methods run unoptimised for a moment. jitscope's agent stays in the process,\n"
        "idle, and no other profiler can attach afterwards.",
    .examples = "  jitscope reprofile -p 4242 --dry-run\n"
                "  jitscope reprofile -p 4242\n"
                "  jitscope reprofile -p 4242 Node.Process 'Codec.Decode(byte[])'\n",
    .run = reprofile_command,
};
