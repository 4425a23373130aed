/* Choosing CSEs. The JIT's heuristic is a C++ object, so two of its virtual methods are wrapped:
 * PromotionCheck, to give our answer, and PerformCSE, to see that the answer was acted on. */
#pragma once

#include "steer/state.h"

typedef struct {
    uintptr_t descriptor;
    CseReport report; /* owns its expression */
} Candidate;

typedef struct {
    uintptr_t table; /* of the present pass */
    unsigned pass, pass_start;
    unsigned candidate_count;
    Candidate candidates[STEERING_MAX_CSES];
} CseState;

/* False, with nothing changed, unless the heuristics' tables have the shape that is expected. */
bool cse_hook(const JitImage *image);

/* Reads and names every candidate of a pass, before the first of them alters the others. False if
 * anything is not as the layout says. */
bool candidates_read(Compile *compile, const JitHeuristic *heuristic);
