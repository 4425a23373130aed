/* Making the names of System.Runtime.CompilerServices usable at a place in a file. */
#pragma once

#include "patch/csharp/tokens.h"
#include "patch/edits.h"

/* What to write before such a name at that token: "" if the file has the `using` or now gets it,
 * and the namespace where a `using` could change what the file's other names mean. */
const char *usings_provide(const CsSource *source, int place, Edits *edits);
