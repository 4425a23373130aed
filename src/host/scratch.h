/* A private temporary folder under $TMPDIR. Its owner holds a lock on it, so a folder without a
 * lock belongs to a run that was killed, and the next scratch_new removes it. */
#pragma once

#include <glib.h>

typedef struct Scratch Scratch;

Scratch *scratch_new(GError **error);
const char *scratch_path(const Scratch *scratch);
/* The path of a file inside; the caller frees it. */
char *scratch_file(const Scratch *scratch, const char *name);
/* Removes the folder with all in it. */
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)

/* Removes any folder with all in it, following no links. */
void folder_remove(const char *path);
