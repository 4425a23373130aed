/* The one wrapper around the JIT's compileMethod, through which the agent sees each compilation
 * and comes between the JIT and the runtime (calls.h). Once set, it stays.
 *
 * The runtime's C++ exceptions unwind through compileMethod and through every call of the JIT,
 * without running any of our code. So no lock is held across either, and nothing that a thread
 * keeps points into its stack. */
#pragma once

#include "jit/image.h"
#include "jit/info.h"
#include "wire/messages.h"

/* Wraps this JIT, which must be the runtime's own. False if it is not recognised. */
bool jit_hook_image(const JitImage *image);
/* Finds the runtime's JIT and wraps it, on any thread, before or after it has started. False if
 * it is not recognised, or is part of the executable. Later calls only repeat the answer. */
bool jit_hook_runtime(void);

/* Compilations nest, when loading a type runs managed code. */
typedef struct {
    const JitInfo *info;
    uintptr_t frame; /* of the wrapper */
    FunctionId function;
    bool wants_tree;
    RenewStep renewal; /* 0 unless `reprofile` has a say in it */
} JitCompilation;

/* The compilation on this thread that is making a call, or NULL if there is none to be had. */
JitCompilation *jit_compilation(const JitInfo *info);
/* The same for the runtime's callbacks during a compilation, which do not name it. */
JitCompilation *jit_compilation_innermost(void);
