/* Times at which jitscope stood still: Ctrl-Z, a frozen container, a suspended machine. Whatever
 * was measured across one is of no worth, be it a timing, a time-out or the time spent. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define PAUSE_NOTE "Continuing after a pause, without what was measured across it."

typedef guint PauseMark;

/* Take one before measuring. */
PauseMark pause_mark(void);
bool paused_since(PauseMark mark);

/* Work that is done again after each pause counts its tries here. Fails when there were so many
 * that it may never get through. */
bool pause_allow_retry(guint *tries, GError **error);
