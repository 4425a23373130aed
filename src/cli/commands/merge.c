/* jitscope merge: bring the results of other stores into one. */
#include "explore/merge.h"
#include "cli/command.h"
#include "host/error.h"
#include "report/format/text.h"

#include <stdlib.h>

static bool merge(const char *folder, char **others, GError **error)
{
    if (!*others)
        return error_set(error, JITSCOPE_ERROR_USAGE, "name the stores to merge in");
    /* A mistyped name should change nothing, and should not leave an empty store behind. */
    for (char **other = others; *other; other++) {
        g_autoptr(Store) readable = store_open(*other, STORE_READ, error);
        if (!readable)
            return false;
    }
    g_autoptr(Store) store = store_open(folder, STORE_WRITE, error);
    if (!store)
        return false;
    for (char **other = others; *other; other++) {
        MergeCounts counts = {0};
        if (!explorations_merge(store, *other, NULL, &counts, error))
            return false;
        text_print(stdout, TEXT_PLAIN,
                   "%s: explorations: %u new, %u updated, %u unchanged; runs: %u new\n", *other,
                   counts.added, counts.updated, counts.unchanged, counts.runs);
    }
    return true;
}

static int merge_command(const Command *command, char **arguments, GError **error)
{
    g_autofree char *folder = NULL;
    const GOptionEntry table[] = {{"store", 0, 0, G_OPTION_ARG_FILENAME, &folder,
                                   "The store to merge into (default: " STORE_DEFAULT_FOLDER ")",
                                   "DIR"},
                                  G_OPTION_ENTRY_NULL};
    const GOptionEntry *const tables[] = {table, NULL};
    g_auto(CommandLine) line = {0};
    bool done = command_parse(command, arguments, tables, &line, error) &&
                command_refuse_program(&line, error) &&
                merge(folder ? folder : STORE_DEFAULT_FOLDER, line.words, error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command command_merge = {
    .name = "merge",
    .summary = "Bring the results of other stores into one",
    .usage = "OTHER-STORE...",
    .description =
        "Copies in whatever the other stores have and this one lacks, such as the shards\n"
        "of a suite that several machines explored. Each result keeps the machine that\n"
        "measured it. The other stores are only read, and merging twice changes nothing.\n\n"
        "Export the merged store with jitscope show.",
    .examples = "  jitscope merge shard-1 shard-2\n"
                "  jitscope merge --store merged artifacts/*/.jitscope\n",
    .run = merge_command,
};
