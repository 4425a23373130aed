/* Decisions as changes to the user's files, in a patch that `git apply` takes.
 *
 * A patch never does just what a decision does. An attribute acts on every call of its method, and
 * a project's setting on every method, so each part has a note that says what else it does. Nothing
 * is written to the files, and one that has changed since it was compiled is refused. */
#pragma once

#include "decision/decision.h"

typedef enum {
    PART_PATCHED,
    PART_UNPATCHABLE,
    PART_STALE, /* its source has changed since the build */
} PartState;

/* What came of one decision. */
typedef struct {
    PartState state;
    char *change; /* the decision's label */
    char *text;   /* what to do, in words: "put [...] on Peaks.Larger". May be NULL */
    char *file;   /* absolute; NULL if unknown */
    guint line;   /* 0 if unknown */
    char *note;   /* a sentence: what else the patch does, or why there is none */
} PatchPart;

typedef struct {
    GPtrArray *parts; /* PatchPart */
    GPtrArray *files;
} Patch;

Patch *patch_new(void);
void patch_free(Patch *patch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Patch, patch_free)

/* Adds a part for a decision that was taken in this method. */
void patch_add(Patch *patch, const Decision *decision, const char *method);

static inline const PatchPart *patch_part(const Patch *patch, guint index)
{
    return g_ptr_array_index(patch->parts, index);
}

guint patch_count(const Patch *patch, PartState state);

/* The folder to apply it in: the top of the files' repository. Without one, it is the current
 * folder if they are under that, and else their own. NULL if nothing is patched. The caller frees
 * it. */
char *patch_root(const Patch *patch);
/* The unified diff, in the files' own bytes. Empty if nothing is patched. The caller frees it. */
GString *patch_diff(const Patch *patch);
