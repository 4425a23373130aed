/* Where built suites are kept: a folder for each, with a lock file beside it. Whoever uses a suite
 * shares its lock, and whoever fills or evicts the folder holds the lock alone. A folder is
 * complete once its manifest exists, so what a killed run left half made is made again. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A hold on one folder of the cache, counted by reference. */
typedef struct Lease Lease;

/* Makes the folder's contents, the manifest last. */
typedef bool (*LeaseFill)(const char *folder, void *data, GError **error);

/* Takes the folder called `name`, after filling it if no run has. A NULL `cache` is the user's. */
Lease *lease_take(const char *cache, const char *name, LeaseFill fill, void *data, GError **error);
const char *lease_folder(const Lease *lease);

/* Both accept NULL. */
Lease *lease_share(Lease *lease);
void lease_release(Lease *lease);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lease, lease_release)

/* flock that gives way to Ctrl-C. Where the file system has no locks, it succeeds. */
bool lock_wait(int fd, int operation, GError **error);
