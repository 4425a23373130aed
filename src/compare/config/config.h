/* A configuration: a name, and the runtime settings that it changes. */
#pragma once

#include <glib.h>

#include "host/doubts.h"

#define CONFIG_PREFIX "DOTNET_"

enum {
    CONFIGS_MAX = 32
};

typedef struct {
    char *name;
    char **settings; /* "DOTNET_KEY=VALUE"; empty rather than NULL */
} Config;

/* Reads "NAME:KEY=VALUE,KEY=VALUE". Refuses values that the runtime would misread. */
Config *config_parse(const char *text, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The configurations (Config *) that `texts` describe, or the usual six if it is NULL. */
GPtrArray *configs_parse(const char *const *texts, GError **error);

/* The parts of one of Config.settings. The key has no prefix, and the caller frees it. */
char *setting_key(const char *setting);
const char *setting_value(const char *setting);

/* Appends a sentence for each setting that is valid, but may not do what it seems to. */
void config_add_doubts(const Config *config, Doubts *doubts);
