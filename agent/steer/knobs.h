/* Settings for one method. A JIT reads its settings once, into globals, so a method with its own
 * goes to a second copy of the library, which is told them by a host of ours. */
#pragma once

#include "steer/state.h"

#define KNOBS_NO_COPY                                                                              \
    "A second copy of the JIT could not be loaded, so its settings cannot be varied. It needs "    \
    "memfd_create and /proc."

/* Adds the settings that this JIT asks for. Their names last as long as the process. */
bool knobs_describe(JitReport *report);

/* A copy that has the rule's settings and is the caller's alone until it is returned. NULL if the
 * rule has no settings, or else with `compile->problem` set. It never waits for another compile. */
JitCopy *knobs_borrow(Compile *compile);
JitCompiler *knobs_compiler(const JitCopy *copy);
void knobs_return(JitCopy *copy);
