/* The fast path: variants swapped inside one running process, under the pinned profile. */
#pragma once

#include "lab/build.h"

typedef struct Live Live;

/* Starts nothing yet: the process is started when needed, and again whenever it has ended. */
Live *live_new(Lab *lab);
void live_free(Live *live);

/* Swaps the variant in. With a `report` it describes the code, and without one it times a slice.
 * `result` has the outcome either way, unless the call finds an obstacle. */
bool live_try(Live *live, guint method, const Variant *variant, BuildReport *report,
              Measurement *result, GError **error);

/* Why swapping cannot work for this program, as a clause; NULL as long as it does. */
const char *live_obstacle(const Live *live);

/* Ends the process, so that another can have the machine and the program's ports and files. */
void live_stop(Live *live);
