/* A confirmation's two fresh processes, alive at once and timed in short turns.
 *
 * What a busy machine does to a timing changes within a tenth of a second, and a process takes
 * longer than that to warm up. So the first is warmed and stopped, the second likewise, and then
 * they take turns on one CPU. Only one of them ever runs, and both turns of a round time the same
 * pieces of work. */
#pragma once

#include "lab/trial.h"

/* Whether the program gives timings often enough, from code that stays in its tier. */
bool overlap_suits(const Lab *lab);

/* As WorkloadOps.confirm. `*done` is false, and the results mean nothing, if a process failed or
 * ended early, which the other may have caused by holding a port or a lock. */
bool overlap_time(Lab *lab, const Variant *const *const sides[2], Measurement results[2],
                  bool *done, GError **error);
