/* A kind of finding: one search of the analysis, which charges what it can explain.
 *
 * src/explain/kinds/FOLDER/NAME.c defines `const Kind kind_NAME`, and the build lists it.
 * kinds/code has those that are read from machine code, kinds/calls those that are read from
 * stacks, and kinds/runtime those that rest on what the JIT and the runtime said. */
#pragma once

#include "explain/charge.h"
#include "explain/wording.h"

/* Time goes to the first kind that takes it, so a cause comes before its own effects: a throw
 * allocates, and unoptimised code has every fault. Equal ones go by their file's name. */
typedef enum {
    PRECEDENCE_EVENT,     /* all that lies under a throw, a compilation or a wait for a lock */
    PRECEDENCE_FACILITY,  /* all that lies under reflection, or an API that is known to be costly */
    PRECEDENCE_HELPER,    /* the runtime's work for one operation: allocating, casting, a lookup */
    PRECEDENCE_TIER,      /* the instructions of code that is not optimised */
    PRECEDENCE_OPERATION, /* one slow instruction */
    PRECEDENCE_CALL,      /* the price of a call that was not inlined or devirtualised */
    PRECEDENCE_INSTRUCTION, /* cheap instructions in a hot loop */
    PRECEDENCE_METHOD, /* what is left of a method that was compiled with too little knowledge */
    PRECEDENCE_REST,
    PRECEDENCE_COUNT
} Precedence;

typedef struct {
    Precedence precedence;
    void (*find)(Analysis *analysis);
} Kind;
