/* Ctrl-C, SIGTERM and SIGHUP as a request to stop: long work notices it, ends its processes and
 * keeps what is finished. Once the command has returned, main ends by the same signal. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Starts catching. Blocking calls then fail with EINTR, so a poll loop wakes at once. */
void interrupt_catch(void);
/* The signal that was caught, or 0. */
int interrupt_signal(void);
/* false, with JITSCOPE_ERROR_INTERRUPTED, once a signal was caught. */
bool interrupt_check(GError **error);
/* Forgets the signal, for a command to which Ctrl-C is the usual way of ending. */
void interrupt_clear(void);

/* Starts a thread that takes no signal, so that each still wakes the main one. */
GThread *interrupt_spare_thread(const char *name, GThreadFunc run, void *data);
