/* The list of a built suite's benchmarks, as a JSON file in its folder. */
#pragma once

#include <glib.h>

#define BDN_MANIFEST_FILE "jitscope-suite.json"
/* Also part of a cached folder's name and of each benchmark's key: raise it with any change to the
 * file, or to how benchmarks are timed. */
#define BDN_MANIFEST_VERSION 3

typedef struct {
    char *name;    /* BenchmarkDotNet's full name, and whatever tells it from others of that name */
    char *program; /* the executable, in the suite's folder */
    guint id;      /* the benchmark's number in that program */
    char **settings; /* the job's environment variables */
    guint operations_per_call;
    guint calls; /* in an iteration, if the suite fixes that; else 0 */
} BdnCase;

typedef struct {
    char *digest;     /* of the suite's own files, and the arguments given to its Main */
    GPtrArray *cases; /* BdnCase */
} BdnManifest;

BdnManifest *bdn_manifest_new(const char *digest);
void bdn_manifest_free(BdnManifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BdnManifest, bdn_manifest_free)

char *bdn_manifest_print(const BdnManifest *manifest);
BdnManifest *bdn_manifest_parse(const char *text, gsize size, GError **error);
