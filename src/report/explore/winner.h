/* One winner in Markdown, with what the JIT's developers need to act on it: the versions, the
 * decision, the figures, the way to repeat it, and the assembly. */
#pragma once

#include "explore/result.h"

/* It has the diff if the listings are loaded. The caller frees it. */
char *winner_markdown(const Result *result, const MethodResult *method);
