/* Requests to a running runtime's diagnostics socket, after ipc-protocol.md in dotnet/diagnostics.
 */
#pragma once

#include "target/source.h"

/* Waits until the process has said something on this socket, with a time-out and Ctrl-C. */
bool answer_await(pid_t pid, int socket, GError **error);
/* Anyone can take a socket's name. Closes it and returns -1 unless the process itself serves it. */
int socket_keep_if_served_by(int socket, pid_t pid);

/* Has the runtime load the agent. */
bool diagnostics_load_agent(pid_t pid, GError **error);

/* Has the runtime list its compiled code (a "rundown"). `stream` then yields that as NetTrace, up
 * to its end. Keep `stopper` open until then. Clear both, even on failure. */
bool diagnostics_start_rundown(pid_t pid, Source *stream, Source *stopper, GError **error);
