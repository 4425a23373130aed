/* Names for the JIT's numbered variables. It numbers `this` first, then any hidden arguments, the
 * parameters, the IL's locals, and last its own temporaries. */
#pragma once

#include "steer/state.h"

/* The parameters of the method and the fields of its type. NULL on failure; free() it. */
VariableNames *variable_names_gather(const Match *match);

/* False, with nothing written, for a temporary. The answer does not depend on having names. */
bool variable_write(Writer *out, const Compile *compile, uint32_t number);
/* False, with nothing written, unless the variable is `this` and has a field at that offset. */
bool variable_write_field(Writer *out, const Compile *compile, uint32_t number, int64_t offset);
