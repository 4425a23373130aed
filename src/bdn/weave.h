/* From 0.16, BenchmarkDotNet marks its harness with an attribute, and an MSBuild task then sets
 * AggressiveOptimization on the methods, so that the loop round a benchmark is never tiered. We
 * run the compiler alone, so we set the flags ourselves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Changes the assembly in place. One without the attribute stays as it is. */
bool bdn_weave(const char *path, GError **error);
