/* Doubts are whole sentences that travel with a result to every report. A list owns its strings. */
#pragma once

#include <glib.h>

/* Adds a sentence, unless it is there already. */
void doubts_add(GPtrArray *doubts, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for each of `others`, which may be NULL. */
void doubts_merge(GPtrArray *doubts, const GPtrArray *others);
