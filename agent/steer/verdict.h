/* Whether a compilation followed its rule, judged by what the JIT was seen to do. */
#pragma once

#include "steer/state.h"

/* On false, writes the reason, and says whether every later compilation will fare the same. */
bool verdict_give(const Compile *compile, Writer *why_not, bool *lasting);
