/* The runtime's names, as a C# developer writes them. */
#pragma once

#include "explain/analysis.h"

/* Without namespaces or the compiler's mangling: "List<int>.Add", "new Regex", "DateTime.Now",
 * "Orders.LoadAsync" for its state machine, "a lambda in Orders.Load". The caller frees it. */
char *name_as_written(const char *name);

/* The same, as a string of the analysis. */
const char *analysis_name(Analysis *analysis, const char *name);
const char *analysis_type_name(Analysis *analysis, const char *name);
