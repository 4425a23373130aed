/* Ending the host in an orderly way, which is the only time that the runtime writes its PGO data.
 */
#pragma once

/* Has the host call Environment.Exit(0) on a new thread, and returns at once. Does nothing if that
 * cannot be arranged. Only for a process that the command launched. */
void exit_request(void);
