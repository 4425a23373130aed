/* What observed runs say about a difference that the timed runs found. */
#pragma once

#include "compare/result.h"

/* The methods (MethodChange) whose cost differs by more than sampling would explain, the largest
 * change first. `ratio` is the second configuration's cost over the first's, from the timed runs.
 */
GArray *explain_changes(const Observation *before, const Observation *after, double ratio);

/* A sentence, if the observations (of one configuration) fall into the same two modes and the
 * moment at which a hot method reached its last tier tells them apart. Otherwise NULL. */
char *explain_modes(const GPtrArray *observations, Modes modes);

/* The hottest method, if it took a large share of the steady state while still waiting to be
 * optimised. Otherwise NULL. */
const ObservedMethod *explain_unoptimised(const Observation *observation);
