/* jitscope phases: splits a recording into phases, and names the methods that went stale. */
#include "cli/command.h"

#include "cli/recording_options.h"
#include "report/format/output.h"
#include "report/phases.h"
#include "report/profile/html.h"

#include <stdlib.h>

static bool page_write(Output *html, const Phases *phases, GError **error)
{
    g_autoptr(Summary) summary = summary_new(phases->profile, &phases->filter);
    g_autoptr(Catalog) catalog = catalog_new();
    html_profile_write(output_stream(html), summary, phases, catalog, true);
    return output_commit(html, error);
}

static int phases_run(const Command *command, char **arguments, GError **error)
{
    g_auto(RecordingOptions) recording = {0};
    g_autofree char *html_path = NULL;
    bool json = false;
    const GOptionEntry options[] = {
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &html_path, "Also write a page that opens offline",
         "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        {0},
    };
    g_auto(CommandLine) line = {0};
    const GOptionEntry *tables[] = {recording_options_table(&recording), options, NULL};
    if (!command_parse(command, arguments, tables, &line, error) ||
        !command_refuse_words(&line, error) || !command_refuse_program(&line, error))
        return EXIT_FAILURE;

    g_autoptr(Output) html = NULL;
    if (html_path && !(html = output_open(html_path, error)))
        return EXIT_FAILURE;
    SampleFilter filter;
    g_autoptr(Profile) profile = recording_options_load(&recording, &filter, error);
    if (!profile)
        return EXIT_FAILURE;

    g_autoptr(Phases) phases = phases_find(profile, &filter);
    g_autoptr(json_t) document = phases_json(phases);
    if (json)
        json_document_print(stdout, document);
    else
        phases_print(stdout, phases);
    return !html || page_write(html, phases, error) ? EXIT_SUCCESS : EXIT_FAILURE;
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
