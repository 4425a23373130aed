/* jitscope explain: says why the code is slow, at its C# lines, and what to change. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/recording_options.h"
#include "explain/explain.h"
#include "report/explain/explain.h"
#include "report/format/json.h"

static int explain_run(const Command *command, char **arguments, GError **error)
{
    bool all = false, json = false;
    g_auto(RecordingOptions) input = {0};
    const GOptionEntry table[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, "Show the small findings too", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON document", NULL},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry *const tables[] = {recording_options_table(&input), table, NULL};
    g_auto(CommandLine) line = {0};
    if (!command_parse(command, arguments, tables, &line, error) ||
        !command_refuse_program(&line, error) || !command_refuse_words(&line, error))
        return EXIT_FAILURE;
    ExplainOptions options = {0};
    g_autoptr(Profile) profile = recording_options_load(&input, &options.filter, error);
    if (!profile)
        return EXIT_FAILURE;
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Explanation) explanation = explain_profile(profile, catalog, &options);
    if (json) {
        g_autoptr(json_t) document = json_document_new();
        explanation_json_fill(document, explanation);
        json_document_print(stdout, document);
    } else {
        explanation_print(stdout, explanation, all);
    }
    return EXIT_SUCCESS;
}

const Command command_explain = {
    .name = "explain",
    .summary = "Say why the code is slow, at its C# lines, and what to change",
    .usage = "[-i FILE]",
    .description = "Ranks the costs in a recording by their share of the time.",
    .examples = "  jitscope explain\n",
    .run = explain_run,
};
