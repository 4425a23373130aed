/* The small text files of /proc and /sys, any of which may be missing. */
#pragma once

#include <glib.h>

/* The text of the file whose path is given, less the white space at its end; NULL if it cannot be
 * read. The caller frees it. */
char *kernel_file_read(const char *format, ...) G_GNUC_PRINTF(1, 2);
