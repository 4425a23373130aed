/* Both options may be repeated, and are tried in the order given. */
#include "cli/source_options.h"

#include <string.h>

const GOptionEntry *source_options_table(SourceOptions *options)
{
    const GOptionEntry table[G_N_ELEMENTS(options->table)] = {
        {"source-root", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->roots,
         "Look for the sources in this checkout, wherever they were compiled", "DIR"},
        {"path-map", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->path_maps,
         "Look under TO for sources, PDBs and assemblies that were under FROM", "FROM=TO"},
        G_OPTION_ENTRY_NULL};
    memcpy(options->table, table, sizeof table);
    return options->table;
}

bool source_options_apply(const SourceOptions *options, Catalog *catalog, GError **error)
{
    for (char **rule = options->path_maps; rule && *rule; rule++)
        if (!catalog_map_path(catalog, *rule, error))
            return false;
    for (char **root = options->roots; root && *root; root++)
        if (!catalog_add_source_root(catalog, *root, error))
            return false;
    return true;
}

void source_options_clear(SourceOptions *options)
{
    g_strfreev(options->path_maps);
    g_strfreev(options->roots);
}
