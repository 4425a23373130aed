/* How long work tells of itself. The command decides what is shown (cli/progress.h). Every function
 * takes NULL for nobody listening. */
#pragma once

#include <glib.h>

#define PROGRESS_NOTE (-1.0) /* in place of a fraction: the text is a line that stays */
#define PROGRESS_SAME (-2.0) /* likewise: as far along as was last said */

typedef struct Progress Progress;
struct Progress {
    void (*show)(Progress *progress, double fraction, const char *text);
};

/* Cheap enough to call often. `fraction` runs from 0 to 1. */
void progress_update(Progress *progress, double fraction, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define progress_note(progress, ...) progress_update(progress, PROGRESS_NOTE, __VA_ARGS__)
