/* Whether the runtime is still listing its code for the command.
 *
 * It does that on its diagnostics thread, tells a profiler nothing of it, and goes on if the
 * command is killed. So the thread itself is watched. It sleeps once the list is made, even if a
 * command that was stopped does not read it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether that thread is at work, or has been since the call that set `ticks`, its CPU time. */
bool listing_is_under_way(uint64_t *ticks);
