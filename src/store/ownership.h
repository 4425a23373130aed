/* Keeps a second machine from writing a store where locks cannot.
 *
 * SQLite's transactions and our claims rest on fcntl locks. A network file system passes those to
 * its server, unless it is mounted not to. There a machine owns the store while it writes, by a
 * symbolic link that names it: making one is atomic everywhere. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define OWNER_NAME "writing-machine"

/* Whether other machines might write the folder without seeing our locks. `mounts` is a file in the
 * format of /proc/self/mounts, and `folder` a path without links. */
bool ownership_is_needed(const char *mounts, const char *folder);

/* Fails if another machine owns the folder. `claims` is its file of locks, open for writing. */
bool ownership_take(const char *folder, int claims, bool needed, GError **error);
/* The last of this machine's writers gives the folder up. */
void ownership_leave(const char *folder, int claims);
