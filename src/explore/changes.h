/* A set of changes, as the numbers of decisions within one method's study. The search thinks in
 * these, and makes a Variant of one only to build it.
 *
 * A set is immutable. It is a GBytes of ascending numbers, so GLib counts its references, hashes it
 * and compares it. Functions that return a set return a new reference. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef GBytes Changes;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, g_bytes_unref)

Changes *changes_none(void);
guint changes_count(const Changes *changes);
/* The numbers, ascending. */
const guint *changes_items(const Changes *changes, guint *count);
bool changes_has(const Changes *changes, guint decision);

/* With the decision if it was absent, and without it if it was present. */
Changes *changes_toggled(const Changes *changes, guint decision);
/* The same, replacing the caller's reference. */
void changes_toggle(Changes **changes, guint decision);

/* "0 3 12". Parsing gives NULL unless the numbers ascend and are below `limit`. */
char *changes_format(const Changes *changes);
Changes *changes_parse(const char *text, guint limit);

/* A hash table that owns sets as its keys. */
GHashTable *changes_table_new(void);
