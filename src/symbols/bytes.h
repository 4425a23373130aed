/* GBytes for the readers: from a file, as a cursor, and in and out of raw DEFLATE. */
#pragma once

#include <glib.h>

#include "wire/cursor.h"

/* The most that we inflate: far above any embedded PDB or source file. */
#define BYTES_MAX_INFLATED (1024U * 1024 * 1024)

/* Maps a regular file. Anything else, such as a pipe that a PDB names, is refused unopened. */
GBytes *bytes_map_file(const char *path, GError **error);
Cursor bytes_cursor(GBytes *bytes);
/* Inflates the rest of the cursor to exactly `size` bytes. */
GBytes *bytes_inflate(Cursor deflated, uint32_t size, GError **error);
/* Appends the deflated form of the data. */
void bytes_deflate(GByteArray *out, const void *data, uint32_t size);
