/* A BenchmarkDotNet suite as subjects, one for each benchmark.
 *
 * BenchmarkDotNet writes a program that holds the harness of each benchmark, builds it, and starts
 * it once for each. We want that program, to start it as often as we like:
 *
 *   project       builds the user's project, as `dotnet build` would
 *   cache         keeps a copy of its output, under a digest of the contents
 *   discover      runs the suite's own Main there, with a stand-in for `dotnet` that builds and
 *                 runs nothing, but notes what it was asked
 *   source        reads those notes, and sets each job to short iterations without end
 *   compile       compiles the program, and gives it what MSBuild would (weave, runtimeconfig)
 *   manifest      lists the benchmarks, so that all this happens once for each build of a suite
 */
#pragma once

#include "bdn/request.h"

/* The subjects (Subject *, owned by the array), sorted by name. No match is an error. */
GPtrArray *bdn_load(const BdnRequest *request, GError **error);
