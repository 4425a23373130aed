/* A single-file program: an executable with its assemblies, and perhaps their PDBs, appended to it.
 * A file in one is named as if the program were a folder: "/opt/App/App.dll" is in "/opt/App". */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Bundle Bundle;

/* NULL if this is no single-file program. It keeps a reference to the bytes. */
Bundle *bundle_open_bytes(GBytes *bytes);
Bundle *bundle_open(const char *path);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* A file's bytes, inflated if need be. NULL without an error if it has no file of that name. */
GBytes *bundle_read(const Bundle *bundle, const char *name, GError **error);

/* The part of a path that is a file where a folder should be, or NULL. The caller frees it. */
char *bundle_path_of(const char *path);

/* The bytes of a file on disk or in a single-file program. NULL without an error if there is none.
 */
GBytes *bundle_map_file(const char *path, GError **error);
