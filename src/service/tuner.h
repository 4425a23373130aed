/* The Workload of a process at work: one that is running already, or a server under a load.
 *
 * Its cost is the CPU time for equal work, by the sample clock, so traffic may rise and fall. The
 * two sides of a confirmation take turns in one process, at new addresses each time: in the same
 * process for one that was attached to, and in a fresh one for each pair of a server. The profile
 * is the process's own. docs/internals/services.md has the rules. */
#pragma once

#include "lab/options.h"
#include "lab/workload.h"
#include "service/options.h"

/* As lab_open. */
Workload *tuner_open(TunerOptions subject, const LabOptions *options, char **skipped,
                     GError **error);

/* Takes what the user gave vary_parse, or 0, and leaves what is to be varied. In a running process
 * that is less, since a crash or a wrong answer cannot be taken back there. */
bool tuner_fit_kinds(bool is_running, guint *kinds, GError **error);

/* What will be done to the process, and at what cost. The caller frees it. */
char *tuner_announce(TunerOptions subject, const LabOptions *options);
