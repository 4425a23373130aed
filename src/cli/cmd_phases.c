/* jitscope phases: splits a recording into phases, and names the methods that went stale. */
#include "cli/command.h"

#include "profile/recording.h"
#include "report/phases.h"

#include <stdlib.h>

static int phases_run(const Command *command, char **arguments, GError **error)
{
    g_autofree char *input = NULL, *event_name = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"input", 'i', 0, G_OPTION_ARG_FILENAME, &input,
         "The recording (default: " RECORDING_DEFAULT_PATH ")", "FILE"},
        {"event", 0, 0, G_OPTION_ARG_STRING, &event_name, "Go by this event, not the first",
         "EVENT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        {0},
    };
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *[]){options, NULL}, &line, error) ||
        !command_refuse_words(&line, error) || !command_refuse_program(&line, error))
        return EXIT_FAILURE;

    g_autoptr(Profile) profile = recording_load(input ? input : RECORDING_DEFAULT_PATH, error);
    guint event = 0;
    if (!profile || !profile_find_event(profile, event_name, &event, error))
        return EXIT_FAILURE;

    g_autoptr(Phases) phases = phases_find(profile, event);
    g_autoptr(json_t) document = phases_json(phases);
    if (json)
        json_document_print(stdout, document);
    else
        phases_print(stdout, phases);
    return EXIT_SUCCESS;
}

const Command command_phases = {
    .name = "phases",
    .summary = "Split a recording into phases, and name methods whose profile went stale",
    .usage = "",
    .description =
        "Finds the moments at which the program's samples shift to other code. For each\n"
        "phase it lists the hot methods and the phase in which each was optimised. The\n"
        "runtime never revisits optimised code, so a method tuned for one phase can be\n"
        "slow in the next: such methods are named, with the evidence.",
    .examples = "  jitscope record -- dotnet app.dll\n"
                "  jitscope phases\n"
                "  jitscope phases -i server.rec --json\n",
    .run = phases_run,
};
