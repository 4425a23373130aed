/* A file that the user asked for. Open it before the long work, so that a bad path fails early.
 * The old contents stay until output_commit replaces them in one step. "-" is standard output.
 * Only an earlier output of the same kind is ever replaced, since `--csv FILE` is easily taken for
 * the input; a new format needs its row in output.c. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Output Output;

Output *output_open(const char *path, GError **error);
FILE *output_stream(Output *output);
/* Reports any write that failed. Call it once. */
bool output_commit(Output *output, GError **error);
/* Without a commit, leaves the file as it was. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
