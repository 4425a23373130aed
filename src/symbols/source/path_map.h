/* Rules that say where files named on another machine are on this one. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct PathMap PathMap;

PathMap *path_map_new(void);
void path_map_free(PathMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PathMap, path_map_free)

/* A rule is "FROM=TO". FROM is whole folders, with either kind of slash; TO must exist. */
bool path_map_add(PathMap *map, const char *rule, GError **error);

/* A folder that holds sources, under whatever they were compiled in. It must exist. */
bool path_map_add_root(PathMap *map, const char *folder, GError **error);

/* Appends ever shorter tails of a path under each root, and if `guess`, under the current folder.
 */
void path_map_tails(const PathMap *map, const char *path, bool guess, GPtrArray *candidates);

/* Appends where to look for a path, as strings to free: what each rule gives, then the path. */
void path_map_candidates(const PathMap *map, const char *path, GPtrArray *candidates);

/* A copy with backslashes, as a PDB made on Windows has them, turned into slashes. */
char *path_with_slashes(const char *path);
