/* Conversations with the command, one at a time, and the worker thread that holds them. */
#pragma once

#include <stdbool.h>

/* Opens the socket on which later commands call. Without it the agent still works once. */
void session_listen(void);
/* At start-up: calls the command that launched us, and obeys it until START. False if there is
 * none, or if it has no interest in this process. */
bool session_join_launcher(void);
/* Asks the runtime for the callbacks that the present conversation, or a plan, needs. */
void session_subscribe(void);
void session_start_worker(void);
/* The process is ending: hands over what is left, waiting briefly if the socket is full. */
void session_finish(void);
