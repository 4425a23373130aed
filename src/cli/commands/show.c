/* jitscope show: what a store holds, whichever machine measured it. Nothing is run. */
#include "cli/command.h"
#include "cli/explore_outputs.h"
#include "explore/storage.h"
#include "host/error.h"
#include "host/interrupt.h"
#include "profile/profile.h"
#include "report/explore/explore.h"

#include <stdlib.h>

typedef struct {
    char *store, *benchmark, *method;
    gint64 id;
    int experiment;
    bool all;
} Flags;

enum {
    NOT_GIVEN = G_MININT
};

static void flags_clear(Flags *flags)
{
    g_free(flags->store);
    g_free(flags->benchmark);
    g_free(flags->method);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static bool flags_check(const Flags *flags, const ExploreOutputs *outputs, GError **error)
{
    bool exports = outputs->json || outputs->markdown;
    for (guint i = 0; i < FILE_COUNT; i++)
        exports |= outputs->paths[i] != NULL;
    const char *fault = NULL;
    if (flags->id != NOT_GIVEN && (flags->benchmark || flags->all))
        fault = "--id names one exploration, so it goes with neither --benchmark nor --all";
    else if (flags->method && flags->experiment == NOT_GIVEN)
        fault = "--method says whose experiment to show, so it needs --experiment";
    else if (flags->experiment != NOT_GIVEN && exports)
        fault = "--experiment prints text, and goes with no other output";
    return !fault || error_set(error, JITSCOPE_ERROR_USAGE, "%s", fault);
}

static GArray *ids_chosen(Store *store, const Flags *flags, GError **error)
{
    if (flags->id != NOT_GIVEN)
        return g_array_append_vals(g_array_new(false, false, sizeof(gint64)), &flags->id, 1);
    g_autoptr(GArray) ids = exploration_list(store, flags->benchmark, flags->all, error);
    if (!ids || ids->len > 0)
        return g_steal_pointer(&ids);
    if (flags->benchmark)
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "no benchmark in %s has '%s' in its name. Leave out --benchmark to list them.",
                  store_folder(store), flags->benchmark);
    else
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "the store in %s holds no exploration. Run jitscope explore first.",
                  store_folder(store));
    return NULL;
}

static bool is_named(const MethodResult *method, const char *pattern)
{
    return method_matches(&(Method){.name = method->study->method->name, .signature = ""}, pattern);
}

static bool show_experiment(Store *store, const GArray *ids, const Flags *flags, GError **error)
{
    if (ids->len > 1)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "%u explorations match. Choose one with --benchmark, or with the --id "
                         "that jitscope show lists.",
                         ids->len);
    g_autoptr(Result) result = result_load(store, g_array_index(ids, gint64, 0), error);
    if (!result)
        return false;
    guint index = 0;
    while (flags->method && index < result->methods->len &&
           !is_named(result_method(result, index), flags->method))
        index++;
    if (index == result->methods->len)
        return error_set(
            error, JITSCOPE_ERROR_FAILED,
            "no such method of %s was explored. Leave out --experiment to see which were.",
            result->exploration->name);
    const MethodResult *method = result_method(result, index);
    if (flags->experiment < 0 || (guint)flags->experiment >= method->experiments->len)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "there is no experiment %d: %s has %u, counted from 0.", flags->experiment,
                         method->study->method->name, method->experiments->len);
    if (!result_load_listings(result, store, index, flags->experiment, error))
        return false;
    explore_print_experiment(stdout, method, flags->experiment);
    return true;
}

static bool show(const Flags *flags, ExploreOutputs *outputs, GError **error)
{
    interrupt_catch();
    if (!flags_check(flags, outputs, error) || !explore_outputs_open(outputs, error))
        return false;
    g_autoptr(Store) store =
        store_open(flags->store ? flags->store : STORE_DEFAULT_FOLDER, STORE_READ, error);
    g_autoptr(GArray) ids = store ? ids_chosen(store, flags, error) : NULL;
    if (!ids)
        return false;
    SuiteTally tally = {0};
    return flags->experiment != NOT_GIVEN
               ? show_experiment(store, ids, flags, error)
               : explore_outputs_write(outputs, store, ids, 0, &tally, error);
}

static int show_command(const Command *command, char **arguments, GError **error)
{
    g_auto(Flags) flags = {.id = NOT_GIVEN, .experiment = NOT_GIVEN};
    g_auto(ExploreOutputs) outputs = {0};
    const GOptionEntry own[] = {
        {"store", 0, 0, G_OPTION_ARG_FILENAME, &flags.store,
         "The store to read (default: " STORE_DEFAULT_FOLDER ")", "DIR"},
        {"benchmark", 0, 0, G_OPTION_ARG_STRING, &flags.benchmark,
         "Only benchmarks whose name holds this text", "TEXT"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &flags.all,
         "Earlier explorations too, not only each benchmark's latest", NULL},
        {"id", 0, 0, G_OPTION_ARG_INT64, &flags.id, "Only the exploration with this id", "N"},
        {"experiment", 0, 0, G_OPTION_ARG_INT, &flags.experiment,
         "Show this experiment, with its assembly diff", "INDEX"},
        {"method", 0, 0, G_OPTION_ARG_STRING, &flags.method,
         "Whose experiment, if not the hottest method's", "TEXT"},
        G_OPTION_ENTRY_NULL};
    g_autofree GOptionEntry *output_table = explore_outputs_table(&outputs);
    const GOptionEntry *const tables[] = {own, output_table, NULL};
    g_auto(CommandLine) line = {0};
    bool done = command_parse(command, arguments, tables, &line, error) &&
                command_refuse_words(&line, error) && command_refuse_program(&line, error) &&
                show(&flags, &outputs, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_show = {
    .name = "show",
    .summary = "Show or export stored explorations, or one experiment's assembly diff",
    .usage = "",
    .description =
        "Writes the same reports as explore, from the store alone. It needs neither the\n"
        "program nor the machine that measured it, so it also serves a merged store.",
    .examples = "  jitscope show\n"
                "  jitscope show --benchmark stencil --experiment 17\n"
                "  jitscope show --store merged --csv results.csv --plan plan.json\n",
    .run = show_command,
};
