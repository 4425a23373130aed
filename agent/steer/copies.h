/* Copies of the JIT. A JIT reads its settings once, into globals, so a method that needs its own,
 * or a JIT with altered code, is sent to a copy of the library. */
#pragma once

#include "steer/state.h"

#define NO_COPY                                                                                    \
    "A second copy of the JIT could not be loaded, so its settings cannot be varied. It needs "    \
    "memfd_create and /proc."
#define NO_REWRITING                                                                               \
    "This system lets no process change its copy of the JIT, so loops can get no "                 \
    "conditional moves and no more unrolling."

/* Gives the compilation a copy if any kind needs one. It is that compilation's alone until its end,
 * and never waits for another. */
void copy_begin(Compile *compile);
void copy_end(Compile *compile);
/* The compilation's copy could not be put back as it was, and must never be used again. */
void copy_spoil(Compile *compile);

/* Loads it if need be. NULL if none can be. */
const JitCopy *copy_first(void);
const JitImage *copy_image(const JitCopy *copy);
/* The rows of wire/settings.h that it asked for, with the process's own values. */
const KnobReport *copy_knobs(const JitCopy *copy, uint32_t *count);
