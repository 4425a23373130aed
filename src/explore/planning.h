/* What a result means for a plan. */
#pragma once

#include "explore/result.h"
#include "plan/plan.h"

/* Adds the confirmed winners to `winners`. Drops from `earlier` the entries that the result
 * disproves, with a note for each. */
bool result_plan(const Result *result, Plan *winners, Plan *earlier, Doubts *notes, GError **error);

/* A plan applies wherever its method runs. Drops from `winners` those that another benchmark's
 * result shows to do harm, and the same entries from `earlier`, with a note for each. */
void result_veto(const Result *result, Plan *winners, Plan *earlier, Doubts *notes);
