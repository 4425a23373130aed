/* Progress on stderr: a bar on a terminal, and sparse plain lines otherwise. */
#pragma once

#include <glib.h>

typedef struct Progress Progress;

Progress *progress_new(void);
/* Cheap enough to call often. `fraction` runs from 0 to 1; a negative one shows no bar. */
void progress_update(Progress *progress, double fraction, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
/* A line that stays. */
void progress_note(Progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes the bar off the screen, before results are printed. */
void progress_clear(Progress *progress);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)
