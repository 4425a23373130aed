/* Ending the host in an orderly way, which is the only time that the runtime writes its PGO data.
 */
#pragma once

#include <stdbool.h>

/* Has the host call Environment.Exit(0) on a new thread, and returns at once. False if that cannot
 * be arranged, as in a single-file program. Only for a process that the command launched. */
bool exit_request(void);
