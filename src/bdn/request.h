/* Which suite the user means, and which of its benchmarks. */
#pragma once

#include <stdbool.h>

#include "host/progress.h"

typedef struct {
    /* A project file, a folder with one, a built assembly, or the `directory` of a subject that an
     * earlier call returned, which stands for the same subjects whatever else is asked. */
    const char *path;
    const char *const *filters;   /* globs; NULL for all benchmarks */
    const char *framework;        /* NULL for the project's newest */
    const char *const *arguments; /* for the suite's Main; may be NULL */
    const char *cache_folder;     /* NULL for the user's cache */
    Progress *progress;           /* told of each slow step */
} BdnRequest;

/* As BenchmarkDotNet's --filter: * and ? in any letter case, against the full name with its
 * parameters or without them. NULL filters match all. */
bool bdn_name_matches(const char *name, const char *const *filters);
bool bdn_fail_no_match(const BdnRequest *request, GError **error);
