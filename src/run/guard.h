/* Makes it safe to have two copies of a program alive at once.
 *
 * Copies can only come into conflict over what they share: files that they write or lock, sockets,
 * devices and other processes. A guarded process is held at each call that reaches for one of
 * those, and is killed before the call takes effect. So it has changed nothing, and can be run
 * again alone. Other calls are not held, which leaves it fit to be timed. */
#pragma once

#include "run/run.h"

typedef struct Guard Guard;

/* For all the copies of one subject. It objects at once to what the subject's untimed runs showed.
 */
Guard *guard_new(const Subject *subject);
/* Only once the guarded processes have ended. */
void guard_free(Guard *guard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Guard, guard_free)

/* For TargetOptions.accesses. A NULL guard watches nothing. */
AccessListener guard_listener(Guard *guard);

/* Objects if these two are about to use up the memory. Cheap enough to call at each step. */
void guard_check_memory(Guard *guard, Run *const runs[2]);

/* Why copies must run one at a time, as a clause ("the program writes to /tmp/log"). NULL if
 * nothing says so yet, or if the guard is NULL. */
const char *guard_objection(Guard *guard);
