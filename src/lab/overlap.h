/* A confirmation's two fresh processes, warmed up side by side and then timed in turns
 * (run/turns.h). Unless the user vouches for the program, both are guarded (run/guard.h). */
#pragma once

#include "lab/trial.h"

typedef struct Overlap Overlap;

/* The lab must have its preparation, and outlive it. */
Overlap *overlap_new(Lab *lab);
void overlap_free(Overlap *overlap);

/* As WorkloadOps.confirm. `*done` is false, and the results mean nothing, if the processes have to
 * run one after the other. */
bool overlap_time(Overlap *overlap, const Variant *const *const sides[2], Measurement results[2],
                  bool *done, GError **error);

/* Call when a pair that was not done here went well apart. So the variant was not at fault, and
 * later pairs go apart at once. Adds the doubt that says why. */
void overlap_give_up(Overlap *overlap);
