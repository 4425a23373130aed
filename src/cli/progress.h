/* Progress on stderr: a bar on a terminal, and sparse plain lines otherwise. */
#pragma once

#include "host/progress.h"

Progress *progress_new(void);
/* From now on, fractions are of this one of `count` equal parts. `name` is borrowed. */
void progress_part(Progress *progress, guint index, guint count, const char *name);
/* Takes the bar off the screen, so call it before printing results. */
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)
