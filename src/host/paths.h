/* Where jitscope's own files are. They are found from the running executable, so a build folder
 * and an installed prefix both work from anywhere, and can be moved. */
#pragma once

#include <glib.h>

#define AGENT_FILE "libjitscope-agent.so"

/* The running executable. The caller frees it. */
char *paths_executable(void);
/* The absolute path of a support file, such as AGENT_FILE. The caller frees it. */
char *paths_support_file(const char *name, GError **error);
