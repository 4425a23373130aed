/* The names of the settings that one runtime reads. It publishes no list, but it has to spell each
 * name to look it up, so the names are among the strings in its binaries. */
#pragma once

#include "compare/config/config.h"

#include <stdbool.h>

typedef struct KnownSettings KnownSettings;

typedef enum {
    BINARY_RUNTIME, /* libcoreclr.so, libclrjit.so, or a single-file program that holds both */
    BINARY_LIBRARY, /* a managed assembly of the framework */
} BinaryKind;

KnownSettings *known_settings_new(void);
void known_settings_scan(KnownSettings *known, const guint8 *bytes, size_t size, BinaryKind kind);

/* Scans the runtime whose libcoreclr.so is at `path`. */
KnownSettings *known_settings_load(const char *path, GError **error);

void known_settings_free(KnownSettings *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KnownSettings, known_settings_free)

/* `name` is a variable's without its prefix, or a runtimeconfig.json property's. */
bool known_settings_has(const KnownSettings *known, const char *name);

/* Fails on the first setting that the runtime would ignore, and suggests the nearest that it knows.
 */
bool known_settings_check(const KnownSettings *known, const Config *config, GError **error);
