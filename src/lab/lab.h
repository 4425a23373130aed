/* The Workload of a real program.
 *
 * Opening a lab surveys the subject once under the user's own settings: which methods are hot, and
 * the PGO profile that they were compiled with. Variants are then built and sliced under that
 * pinned profile, inside one live process where that works and in a process each where it does
 * not, and confirmed in fresh processes. docs/internals/measurement.md has the rules. */
#pragma once

#include "lab/options.h"
#include "lab/workload.h"
#include "run/subject.h"

/* The subject must outlive the workload. NULL with `*skipped` set, and no error, means that the
 * subject ran but has nothing to explore: the sentence says why and names its top methods. */
Workload *lab_open(Subject *subject, const LabOptions *options, char **skipped, GError **error);
