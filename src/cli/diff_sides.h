/* The four ways in which `diff` is given its two sides:
 *
 *     OLD NEW                                     two recordings, suites or commands
 *     --base REV --bdn PROJECT                    one suite at two revisions
 *     --base REV --build COMMAND -- COMMAND...    one command at two revisions
 */
#pragma once

#include "cli/command.h"
#include "cli/subject_options.h"
#include "diff/worktree.h"

typedef enum {
    SIDES_COMMANDS,
    SIDES_SUITES,
    SIDES_RECORDINGS,
} SidesKind;

/* Starts zeroed. */
typedef struct {
    /* The options. */
    SubjectOptions subject;
    char *base, *build;
    char **environments[SIDES];

    SidesKind kind;
    Worktrees *trees;           /* NULL without --base */
    GPtrArray *subjects[SIDES]; /* Subject, sorted by name; NULL for recordings */
} Sides;

/* Sets the kind, and finds wrong usage, at once. */
bool sides_check(Sides *sides, const CommandLine *line, GError **error);

/* Names the sides in the diff. Except for recordings it also builds them, which takes seconds. */
bool sides_load(Sides *sides, const CommandLine *line, Diff *diff, GError **error);

void sides_clear(Sides *sides);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sides, sides_clear)
