/* jitscope annotate: one method's samples on its instructions, beside its source lines. */
#include <stdlib.h>

#include "cli/command.h"
#include "cli/recording_options.h"
#include "cli/source_options.h"
#include "explain/explain.h"
#include "host/error.h"
#include "listing/annotate.h"
#include "listing/code_choice.h"
#include "profile/summary.h"
#include "report/annotate/annotate.h"
#include "report/annotate/versions.h"
#include "report/explain/explain.h"
#include "report/format/json.h"

typedef struct {
    bool all, source, att, list, json;
    char *tier;
    int code;
    SourceOptions sources;
} Options;

static void options_clear(Options *options)
{
    g_free(options->tier);
    source_options_clear(&options->sources);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool options_read(const Options *options, char **words, CodeChoice *choice, Catalog *catalog,
                         GError **error)
{
    const char *fault = NULL;
    if (words[0] && words[1])
        fault = "annotate takes one METHOD; quote a name that has spaces in it";
    else if (options->all + options->source + options->list > 1)
        fault = "only one of --all, --source and --list can be given";
    else if (options->code < 0)
        fault = "--code takes one of the numbers that --list shows";
    if (fault)
        return error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);

    *choice = (CodeChoice){.pattern = words[0], .number = options->code};
    if (!source_options_apply(&options->sources, catalog, error))
        return false;
    return !options->tier || code_choice_parse_tier(choice, options->tier, error);
}

/* What the reader should know about this code version's place in the recording. */
static void add_context(Listing *listing, const Profile *profile, const Tally *tally,
                        const CodeVersion *code)
{
    const CodeVersion *caller = code_hottest_inliner(profile, tally, code->method);
    if (caller && tally->code_weight[caller->index] > tally->code_weight[code->index])
        doubts_add(listing->notes, "also-inlined",
                   "This method was also inlined into %s, which has more samples.",
                   caller->method->name);
    summary_doubt_lost(profile, listing->notes);
    doubts_merge(listing->notes, profile->notes);
}

static void print_listing(const Options *options, const Listing *listing, json_t *versions)
{
    if (options->json) {
        g_autoptr(json_t) document = annotate_json(listing);
        json_object_set(document, "versions", versions);
        json_document_print(stdout, document);
    } else {
        annotate_print(stdout, listing,
                       options->source ? ANNOTATE_SOURCE
                       : options->all  ? ANNOTATE_ALL
                                       : ANNOTATE_HOT);
    }
}

static bool annotate_show(const Options *options, const CodeChoice *choice, const Profile *profile,
                          const SampleFilter *filter, Catalog *catalog, GError **error)
{
    g_autoptr(Tally) tally = tally_new(profile, filter);
    g_autoptr(GPtrArray) methods = code_choice_methods(choice, profile, tally, error);
    if (!methods)
        return false;
    const Method *method = methods->pdata[0];
    if (choice->pattern)
        recording_print_other_matches(methods);
    if (options->list && !options->json) {
        versions_print(stdout, profile, tally, method);
        return true;
    }

    const CodeVersion *code = code_choice_version(choice, method, tally, error);
    const AnnotateOptions how = {.att_syntax = options->att, .filter = *filter};
    g_autoptr(Listing) listing = code ? annotate_code(profile, code, catalog, &how, error) : NULL;
    if (!listing)
        return false;
    add_context(listing, profile, tally, code);
    g_autoptr(Explanation) explanation =
        explain_profile(profile, catalog, &(ExplainOptions){*filter});
    listing_add_findings(listing, code, explanation);
    g_autoptr(json_t) versions = versions_json(profile, tally, method);
    print_listing(options, listing, versions);
    return true;
}

static int annotate_run(const Command *command, char **arguments, GError **error)
{
    g_auto(Options) options = {0};
    g_auto(RecordingOptions) input = {0};
    const GOptionEntry table[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &options.all,
         "Show every instruction in order, not the hot regions", NULL},
        {"source", 0, 0, G_OPTION_ARG_NONE, &options.source, "Show source lines alone", NULL},
        {"list", 0, 0, G_OPTION_ARG_NONE, &options.list, "List the method's code versions", NULL},
        {"tier", 0, 0, G_OPTION_ARG_STRING, &options.tier,
         "Show the hottest code of this tier, such as Tier0, OSR or ReadyToRun", "TIER"},
        {"code", 0, 0, G_OPTION_ARG_INT, &options.code,
         "Show this code version, as --list numbers them", "N"},
        {"att", 0, 0, G_OPTION_ARG_NONE, &options.att, "Use AT&T syntax, not Intel's", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options.json, "Print one JSON document", NULL},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry *const tables[] = {recording_options_table(&input),
                                          source_options_table(&options.sources), table, NULL};
    g_auto(CommandLine) line = {0};
    g_autoptr(Catalog) catalog = catalog_new();
    CodeChoice choice = {0};
    if (!command_parse(command, arguments, tables, &line, error) ||
        !command_refuse_program(&line, error) ||
        !options_read(&options, line.words, &choice, catalog, error))
        return EXIT_FAILURE;

    SampleFilter filter;
    g_autoptr(Profile) profile = recording_options_load(&input, &filter, error);
    bool shown = profile && annotate_show(&options, &choice, profile, &filter, catalog, error);
    return shown ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_annotate = {
    .name = "annotate",
    .summary = "Show a method's samples on its instructions, beside its source",
    .usage = "[METHOD]",
    .description =
        "Disassembles one method of a recording, and shows its hot regions with a column\n"
        "of samples for each event, its source lines, the methods inlined into it, and\n"
        "names for what it calls and for the types that it tests for.\n\n"
        "METHOD is any part of a name, in any letter case. The default is the hottest\n"
        "managed method, and the default code version is its hottest.",
    .examples = "  jitscope annotate\n"
                "  jitscope annotate Shapes.Total --source\n"
                "  jitscope annotate total --tier Tier0 --all\n"
                "  jitscope annotate -i server.rec --path-map /build/src=$HOME/src\n",
    .run = annotate_run,
};
