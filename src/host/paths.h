/* Where jitscope's own files are. They are found from the running executable, so a build folder
 * and an installed prefix both work from anywhere, and can be moved. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AGENT_FILE "libjitscope-agent.so"
/* An output is written under its name and this, until it is complete. */
#define DRAFT_SUFFIX ".jitscope-draft"

/* The running executable. The caller frees it. */
char *paths_executable(void);
/* The absolute path of a support file, such as AGENT_FILE. The caller frees it. */
char *paths_support_file(const char *name, GError **error);

/* Whether there is anything at the path that the two parts make when joined as they are. */
bool path_exists(const char *stem, const char *rest);

/* The contents of a file in a folder, which the caller frees. `size` may be NULL. */
char *folder_read(const char *folder, const char *name, gsize *size, GError **error);
bool folder_write(const char *folder, const char *name, const char *text, GError **error);

/* The nearest file of that name beside an absolute `path` or in a folder above it, or NULL. */
char *path_find_above(const char *path, const char *name);

/* Fails if there is a file at the path that has contents, and whose start does not match the
 * regular expression by which `kind`, such as "a recording", is known. */
bool path_check_replaceable(const char *path, const char *signature, const char *kind,
                            GError **error);

/* The installation to which our environment sends a program's own executable, or NULL. */
const char *dotnet_root_named(void);
