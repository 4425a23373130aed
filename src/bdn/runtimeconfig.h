/* The runtime settings under which BenchmarkDotNet would run a suite's benchmarks.
 *
 * They are not the suite's own. BenchmarkDotNet builds a new project, which reads the same
 * Directory.Build.props, copies the suite's RuntimeHostConfigurationOption items, and takes the
 * kind of collector from the running suite. Any other property of the suite's project, TieredPGO
 * for one, is lost. */
#pragma once

#include "bdn/request.h"
#include "bdn/sdk.h"

/* The text of a runtimeconfig.json, from the suite's own at `path`. `project` is the suite's
 * project file, or NULL if it has none here. `scratch` is a folder to write in. */
char *runtimeconfig_for_harness(const BdnRequest *request, const Sdk *sdk, const char *path,
                                const char *project, const char *scratch, GError **error);

/* Adds the files that decide the answer, besides the suite's own runtimeconfig.json. */
void runtimeconfig_add_to_key(GChecksum *key, const char *project);
