/* Reading what a suite's Main leaves behind when it runs against data/bdn-dotnet.sh: the source of
 * the programs that BenchmarkDotNet generated, and the launches that it asked for. */
#pragma once

#include <glib.h>

/* With this set, a benchmark's program takes no timings, and prints what the benchmark returns. */
#define BDN_RETURNS_VARIABLE "JITSCOPE_RETURNS"

typedef struct {
    guint operations_per_call;
    guint calls;     /* the job's InvocationCount, which [IterationSetup] sets to 1; else 0 */
    guint collector; /* the collector's settings that the job names, for bdn_job_settings */
} BdnJob;

/* The source with every job set to short iterations without end. Fills `jobs`, which is empty, with
 * a BdnJob for each benchmark, in the order of their numbers. Fails on source that is not shaped as
 * expected. */
char *bdn_source_adapt(const char *source, GArray *jobs, GError **error);

typedef struct {
    char *source_folder; /* where the stand-in copied the program's source */
    char *name;          /* valid UTF-8, as are the job and the settings */
    char *job;
    guint id;
    char **settings; /* the variables that BenchmarkDotNet added or changed, sorted */
} BdnLaunch;

/* The launches (BdnLaunch *) in the stand-in's notes. `environment` is what the suite was given. */
GPtrArray *bdn_launches_parse(const char *notes, gsize size, const char *const *environment,
                              GError **error);

/* The variables that give a process the job's environment and its choice of collector. */
char **bdn_job_settings(const BdnJob *job, const BdnLaunch *launch);
