/* Starts a program with a watcher beside it. This process becomes the program, which so keeps its
 * id, parent, streams, signals and exit status. The watcher is no child of it, and can die without
 * harm to it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* Returns in the watcher alone, whose standard output is then `output`; or fails with neither
 * started. With `diverts`, the program's standard output goes to its standard error. */
bool escort_start(char **program, int output, bool diverts, pid_t *pid, GError **error);
