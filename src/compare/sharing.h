/* Comparisons as files made for sharing may have them; see host/secrets.h. */
#pragma once

#include "compare/result.h"

/* Masks the command line, settings that are not the runtime's own, and all that quotes the program.
 * It changes the configurations too, so nothing can be measured afterwards. `load` may be NULL. */
void comparisons_hide_secrets(GPtrArray *comparisons, const char *load);
