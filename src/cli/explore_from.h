/* `explore --from PLAN`: reading the plan, and warning of the entries that nothing came of. */
#pragma once

#include "plan/plan.h"
#include "store/store.h"

/* Without the entries that are not safe. */
Plan *explore_from_load(const char *path, GError **error);
/* Warns of each entry whose method none of these explorations (gint64) has. */
bool explore_from_review(const Plan *plan, Store *store, const GArray *ids, GError **error);
