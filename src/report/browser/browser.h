/* The terminal browser of `report`: the hot methods, their callers and callees, and their annotated
 * code, with the keys of `perf report`. */
#pragma once

#include "profile/tally.h"
#include "symbols/catalog.h"

/* Whether standard input and output are a terminal that can show it. */
bool browser_is_possible(void);

/* Returns when the user quits or interrupts. */
bool browser_run(const Profile *profile, const SampleFilter *filter, bool by_total,
                 Catalog *catalog, GError **error);
