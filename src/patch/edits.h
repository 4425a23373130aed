/* Changes to one file's bytes, and the unified diff that they make. Whatever they do not touch
 * stays as it is: the encoding, a byte-order mark, and each line's ending. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *text; /* borrowed */
    guint size;
    GArray *items;
} Edits;

Edits *edits_new(const char *text, guint size);
void edits_free(Edits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edits, edits_free)

/* Replaces the bytes from `start` up to `end`. A "\n" in the new text becomes the ending that the
 * file has there. An edit that is there already is not made twice; others must not overlap. */
void edits_replace(Edits *edits, guint start, guint end, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Where the line of an offset begins, which for the first is after a byte-order mark. */
guint edits_line_start(const Edits *edits, guint offset);
/* Where the next line begins, or the file ends. */
guint edits_line_end(const Edits *edits, guint offset);
/* Counted from 1. */
guint edits_line_number(const Edits *edits, guint offset);
/* The blanks before the offset on its line, or NULL if anything else is there. Free it. */
char *edits_indent(const Edits *edits, guint offset);

/* Appends the diff in git's form, or nothing if there is no edit. */
void edits_write_diff(const Edits *edits, const char *path, GString *out);
