/* The fast path: variants swapped inside one running process, under the pinned profile. */
#pragma once

#include "lab/build.h"

typedef struct Live Live;

/* Starts nothing yet: the process is started when needed, and again whenever it has ended. */
Live *live_new(Lab *lab);
void live_free(Live *live);

/* Swaps in the variants, which are by method and NULL for one that is left alone. With a `report`
 * it describes the code of the only one, and without it times a slice of all. `results`, by method,
 * has their outcomes either way, unless the call finds an obstacle for one of them. */
bool live_try(Live *live, const Variant *const *variants, BuildReport *report, Measurement *results,
              GError **error);

/* Why swapping cannot work for this method, as a clause; NULL as long as it does. */
const char *live_obstacle(const Live *live, guint method);
/* Whether its slices are read from the sample clock, so that others can be varied meanwhile. */
bool live_has_clock(const Live *live, guint method);

/* Ends the process, so that another can have the machine and the program's ports and files. */
void live_stop(Live *live);
