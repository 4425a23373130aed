/* Applying a plan, with nobody to report to. An entry is checked when the first method of its
 * module compiles; a mismatch skips it with one line on stderr, and the JIT is not touched. Any
 * other entry that never applied gets its line when the process exits. */
#pragma once

#include "steer/state.h"

/* Whether this entry is for that method, which is in the module whose file name is given. */
bool plan_matches(Rules *rules, size_t index, const char *file, ModuleId module, Token method);
/* After a compilation: warns if the entry could not be followed, and tells more if asked to. */
void plan_review(const Compile *compile, uint32_t code_size);

void plan_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
