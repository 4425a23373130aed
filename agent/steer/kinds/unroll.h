/* What the IL of the steered method and of its inlinees means for unrolling. */
#pragma once

#include "steer/identity.h"
#include "steer/state.h"

/* For each callee as it is inlined, which is before any loop is unrolled. */
void unroll_hear_inlinee(Compile *compile, IlTraits traits);
