/* jitscope doctor */
#include "report/doctor.h"
#include "cli/command.h"

static int run(const Command *command, char **arguments, GError **error)
{
    bool json = false;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        {NULL},
    };
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, (const GOptionEntry *[]){options, NULL}, &line, error) ||
        !command_refuse_program(&line, error))
        return EXIT_USAGE;

    g_autoptr(Diagnosis) diagnosis = doctor_examine(line.words);
    if (json) {
        g_autoptr(json_t) document = diagnosis_json(diagnosis);
        json_document_print(stdout, document);
    } else {
        diagnosis_print(stdout, diagnosis);
    }
    return diagnosis_worst(diagnosis) == FINDING_BROKEN ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "Say what works on this machine, and the remedy for each gap",
    .usage = "[FOLDER...]",
    .description = "Lists the .NET runtimes and what can be varied on each, whether sampling and\n"
                   "hardware counters are allowed, perf, and sources of timing noise. A FOLDER\n"
                   "adds a dotnet root or a self-contained program. It changes nothing, and fails\n"
                   "only if something is broken.",
    .examples = "  jitscope doctor\n"
                "  jitscope doctor --json bin/Release/net10.0/linux-x64/publish\n",
    .run = run,
};
