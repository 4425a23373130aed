/* Choosing CSEs. The JIT's heuristic is a C++ object, so two of its virtual methods are wrapped:
 * PromotionCheck, to give our answer, and PerformCSE, to see that the answer was acted on. */
#pragma once

#include "steer/state.h"

#define CSE_DISPROVED                                                                              \
    "This JIT's CSE candidates are not laid out as its version's should be, so its CSEs cannot "   \
    "be varied."

/* False, with nothing changed, unless the heuristics' tables have the shape that is expected. */
bool cse_hook(const JitImage *image);

/* Reads and names every candidate of a pass, before the first of them alters the others. False if
 * anything is not as the layout says. */
bool candidates_read(Compile *compile, const JitHeuristic *heuristic);
