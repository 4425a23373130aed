/* A profile's managed code and stubs as perf wants to hear of them: for each process, the code
 * versions that took a sample or lay on a stack, with their source lines and the names of what
 * they refer to. Leaving out the rest is what makes `perf inject` quick. */
#pragma once

#include "host/doubts.h"
#include "perf/jitdump.h"
#include "profile/profile.h"
#include "symbols/catalog.h"

typedef struct {
    uint32_t pid;
    GArray *codes;     /* JitdumpCode, each dated just before its first sample */
    GHashTable *names; /* address to name */
} ProcessCode;

typedef struct {
    GPtrArray *processes; /* ProcessCode */
    Doubts *notes;        /* source files that were found but cannot be trusted */
    GPtrArray *blocks;    /* memory that the above point to */
    GStringChunk *strings;
    GPtrArray *versions; /* CodeVersion: the managed ones among the codes */
} SampledCode;

/* Sources that are UTF-16, or intact only inside a PDB, are copied to `source_folder` for perf.
 * The profile and the catalog must outlive the result. */
SampledCode *sampled_code_new(const Profile *profile, Catalog *catalog, const char *source_folder);
/* Fills in the names, which take long and are of no use to perf inject. */
void sampled_code_find_names(SampledCode *sampled, const Profile *profile, Catalog *catalog);
/* Both for one code version, whether or not it has samples, and with no files written. */
SampledCode *sampled_code_new_one(const Profile *profile, Catalog *catalog,
                                  const CodeVersion *code);
void sampled_code_free(SampledCode *sampled);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SampledCode, sampled_code_free)
