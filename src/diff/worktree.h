/* Two private copies of the git repository around the current folder: one at a revision, and one as
 * the checkout is now, with its uncommitted changes. Both are built there, and so nothing is
 * written to the checkout or to its repository. What git ignores is in neither. */
#pragma once

#include "diff/result.h"
#include "host/progress.h"
#include "host/scratch.h"

typedef struct {
    Scratch *scratch;
    char *checkout;       /* the top of the user's */
    char *commit;         /* that the revision names */
    char *tops[SIDES];    /* of the copies; equally long, like all else about them */
    char *folders[SIDES]; /* what the current folder is in each */
} Worktrees;

Worktrees *worktrees_new(const char *revision, Progress *progress, GError **error);
/* Removes the copies. */
void worktrees_free(Worktrees *trees);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worktrees, worktrees_free)

/* Runs a shell command in a side's folder. */
bool worktrees_build(const Worktrees *trees, Side side, const char *command, GError **error);

/* What a path of the user's is in a copy. One outside the checkout is only made absolute. The
 * caller frees it. */
char *worktrees_path(const Worktrees *trees, Side side, const char *path);

/* A word of the user's command, for running in a built copy's folder. A file that the copy lacks is
 * taken from where the user meant it, unless it is a program, which would be the same on both
 * sides. The caller frees it. */
char *worktrees_word(const Worktrees *trees, Side side, const char *word, GError **error);

/* Makes the files of a result those of the checkout. */
void worktrees_restore_paths(const Worktrees *trees, Difference *difference);
