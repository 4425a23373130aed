/* What a result means for a plan and for a patch. */
#pragma once

#include "explore/result.h"
#include "patch/patch.h"
#include "plan/plan.h"

/* These three are for a method that has a winner. The patch is made from the files as they are now.
 */
bool winner_plan(const Result *result, const MethodResult *method, Plan *plan, GError **error);
Patch *winner_patch(const MethodResult *method);
/* What that patch is of: the winner, or its substitute (explore/substitute.h). */
const ExperimentResult *patched_experiment(const MethodResult *method);

/* Adds the changes of those of the result's winners that are still among `winners`. */
void result_patch(const Result *result, const Plan *winners, Patch *patch);

/* Adds the confirmed winners to `winners`. Drops from `earlier` the entries that the result
 * disproves, with a note for each. */
bool result_plan(const Result *result, Plan *winners, Plan *earlier, Doubts *notes, GError **error);

/* A plan applies wherever its method runs. Drops from `winners` those that another benchmark's
 * result shows to do harm, and the same entries from `earlier`, with a note for each. */
void result_veto(const Result *result, Plan *winners, Plan *earlier, Doubts *notes);
