/* One thing to measure: a command, or one benchmark of a BenchmarkDotNet suite.
 *
 * A subject is plain data. It says how its process is started, where its timings come from and
 * under which keys its results are cached. run/run.h starts one. */
#pragma once

#include "host/progress.h"
#include "run/inputs.h"
#include "run/metric.h"
#include "run/source.h"

#define RUNTIMECONFIG_SUFFIX ".runtimeconfig.json"

/* A benchmark's program takes the number of calls in an iteration from this variable. Without it,
 * BenchmarkDotNet's pilot stage chooses. */
#define BDN_CALLS_VARIABLE "JITSCOPE_CALLS"

typedef struct {
    char *name; /* the command line or the benchmark's name: valid UTF-8, but the user's text */
    const TimingSource *source;
    void *source_data; /* a server's options, or a benchmark's lease on its built suite */
    GDestroyNotify source_data_free;

    char **argv;
    char **settings;     /* KEY=VALUE, on top of our own environment. Empty rather than NULL */
    char *directory;     /* NULL for the current one */
    char *runtimeconfig; /* where its runtimeconfig.json would be; NULL if that is not known */

    Metric *metric; /* or NULL */
    bool higher_is_better;

    /* For a benchmark. */
    guint operations_per_call;
    guint calls; /* in an iteration; 0 until that has been measured */

    /* What is measured: binaries, arguments, settings and metric. The same on every machine. */
    char *key;
    /* Where it is measured: CPU, runtime and JIT, as a readable line that ends in a digest. */
    char *machine;
    /* NULL, or a whole sentence saying why the program's binaries could not be found (a script,
     * `dotnet test`). `key` is then unique to this run, so that nothing stale is ever served. */
    char *uncached;
    /* What else its results rest on, as its untimed runs show. NULL if it is uncached. */
    Inputs *inputs;
} Subject;

/* `metric` may be NULL. Fails if the command is not found, or if the metric is not a regular
 * expression with a group. Runs nothing. */
Subject *subject_new_command(const char *const *argv, const char *metric, Better better,
                             GError **error);

/* For `dotnet run` or `dotnet test`, builds in the subject's directory, and makes the subject what
 * was built. Does nothing for another command. */
bool subject_build(Subject *subject, Better better, Progress *progress, GError **error);

/* Of the binaries beside its program as they are now, or NULL if those are not known. */
char *subject_digest(const Subject *subject);

void subject_free(Subject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Subject, subject_free)
