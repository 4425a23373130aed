/* The options with which `explore` and `compare` name what to measure:
 *
 *   [--metric REGEX [--higher-is-better | --lower-is-better]] -- COMMAND...
 *   --bdn PROJECT [--filter GLOB]... [--framework TFM] [--bdn-arg ARG]...
 */
#pragma once

#include "run/subject.h"

#include <glib.h>
#include <stdbool.h>

/* Starts zeroed. */
typedef struct {
    char *metric;
    bool higher_is_better, lower_is_better;
    char *bdn;
    char **filters;
    char *framework;
    char **bdn_args;
    /* Not an option: where built suites are kept, if not in the user's cache folder. Borrowed. */
    const char *suites_folder;
} SubjectOptions;

/* A table for command_parse, which then fills `options`. The caller frees it with g_free. */
GOptionEntry *subject_options_table(SubjectOptions *options);

Better subject_options_better(const SubjectOptions *options);

/* Finds wrong usage, at once. `command` is what follows `--`, and may be NULL or empty. */
bool subject_options_check(const SubjectOptions *options, const char *const *command,
                           GError **error);

/* The subjects (Subject *, owned by the array, never empty): the command, or the suite's benchmarks
 * that match, sorted by name. Checks the usage first. A suite is built if need be, which takes
 * seconds and is reported on stderr, so open the outputs before calling this. */
GPtrArray *subject_options_load(const SubjectOptions *options, const char *const *command,
                                GError **error);

void subject_options_clear(SubjectOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SubjectOptions, subject_options_clear)
