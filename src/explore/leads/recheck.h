/* Proving a plan's entries again, before any search. They were chosen long ago, so they go straight
 * to confirmation, on the runtime and the build that are there now. An entry is found by its
 * method's name, and has those of its changes that are still on offer. */
#pragma once

#include "explore/trials.h"
#include "host/progress.h"
#include "plan/plan.h"

/* Says what became of each entry, at once and in its method's doubts. */
bool plan_recheck(Trials *trials, const Plan *plan, guint kinds, double deadline,
                  Progress *progress, GError **error);

/* Whether the entry is for a method of this name, or perhaps for an overload. */
bool plan_entry_names(const PlanEntry *entry, const char *method);
