/* A BenchmarkDotNet suite as subjects, one for each benchmark.
 *
 * BenchmarkDotNet writes a program that holds the harness of each benchmark, builds it, and starts
 * it once for each. We want that program, to start it as often as we like:
 *
 *   bdn_project   builds the user's project, as `dotnet build` would
 *   bdn_cache     keeps a copy of its output, under a digest of the contents
 *   bdn_discover  runs the suite's own Main there, with a stand-in for `dotnet` that builds and
 *                 runs nothing, but notes what it was asked
 *   bdn_source    reads those notes, and sets each job to short iterations without end
 *   bdn_compile   compiles the program
 *   bdn_manifest  lists the benchmarks, so that all this happens once for each build of a suite
 */
#pragma once

#include <glib.h>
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

/* The subjects (Subject *, owned by the array), sorted by name. No match is an error. */
GPtrArray *bdn_load(const BdnRequest *request, GError **error);

/* As BenchmarkDotNet's --filter: * and ? in any letter case, against the full name with its
 * parameters or without them. NULL filters match all. */
bool bdn_name_matches(const char *name, const char *const *filters);
