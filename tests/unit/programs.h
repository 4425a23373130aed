/* Real assemblies and runtimes, for the unit tests of the readers. The caller frees each string. */
#pragma once

#include "unit.h"

/* What a command that must succeed prints, without the final newline. */
static inline char *output_of(const char *const *command)
{
    char *out = NULL;
    int status = 0;
    assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_DEFAULT, NULL, NULL, &out, NULL,
                             &status, NULL));
    assert_int_equal(status, 0);
    return g_strchomp(out);
}

static inline char *program_path(const char *name, const char *configuration)
{
    return output_of((const char *[]){SOURCE_DIR "/scripts/program", name, configuration, NULL});
}

static inline char *dotnet_path(const char *major)
{
    return output_of((const char *[]){SOURCE_DIR "/scripts/runtime", major, NULL});
}

/* An assembly of that runtime's class library. */
static inline char *library_path(const char *major, const char *file)
{
    g_autofree char *dotnet = dotnet_path(major);
    g_autofree char *listed = output_of((const char *[]){dotnet, "--list-runtimes", NULL});
    g_autoptr(GRegex) form = g_regex_new("Microsoft.NETCore.App (\\S+) \\[(.*)\\]", 0, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(form, listed, 0);
    assert_true(g_strv_length(parts) > 2);
    return g_build_filename(parts[2], parts[1], file, NULL);
}
