/* The options of the commands that show source lines: where to look for files that have moved. */
#pragma once

#include "symbols/catalog.h"

typedef struct {
    char **path_maps, **roots;
    GOptionEntry table[3];
} SourceOptions;

/* The table for command_parse. The options must start out zeroed, and must not move. */
const GOptionEntry *source_options_table(SourceOptions *options);

/* Tells the catalog. Fails if a rule is malformed or a folder does not exist. */
bool source_options_apply(const SourceOptions *options, Catalog *catalog, GError **error);

void source_options_clear(SourceOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceOptions, source_options_clear)
