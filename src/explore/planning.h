/* What a result means for a plan. */
#pragma once

#include "explore/result.h"
#include "plan/plan.h"

/* Adds the confirmed winners to `winners`. Drops from `earlier` the entries that the result
 * disproves, with a note for each. */
bool result_plan(const Result *result, Plan *winners, Plan *earlier, Doubts *notes, GError **error);
