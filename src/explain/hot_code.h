/* The user's hot optimised code, one body at a time, for the kinds that read instructions. */
#pragma once

#include "code/transfer.h"
#include "explain/charge.h"

typedef struct {
    Analysis *analysis;
    Body *body;
    const Listing *listing;
    const Disasm *disasm;
    int count; /* of instructions; the arrays have one entry for each */
    const Transfer *transfers;
    /* The samples that fell on each, which is time that the one before it took. A last entry of 0
     * stands for what follows the code. */
    const double *heat;
} HotCode;

void hot_code_each(Analysis *analysis, void (*search)(const HotCode *code));

/* The heat of instructions `first` to `last`, or of a loop without the loops inside it. */
double hot_code_heat(const HotCode *code, int first, int last);
double hot_code_loop_heat(const HotCode *code, uint32_t loop);

/* The innermost loop around an instruction, or DISASM_NONE. */
uint32_t hot_code_loop(const HotCode *code, int instruction);

/* Whether the instruction can take long for reasons of its own: a call, a division, a load. */
bool hot_code_may_stall(const HotCode *code, int instruction);

/* Whether it calls something whose name matches one of the patterns, which end in NULL. */
bool hot_code_calls(const HotCode *code, int instruction, const char *const *patterns);

/* The instruction that last set a register before this one, in its block; else LISTING_NONE. */
int hot_code_writer(const HotCode *code, int instruction, Location location);

/* Whether nothing in the loop, or in the loops inside it, changes that register. */
bool hot_code_is_invariant(const HotCode *code, uint32_t loop, Location location);

/* The constant that a call is given as that argument, or 0. */
int64_t hot_code_argument(const HotCode *code, int call, unsigned position);

/* The Site of a call, or NULL if no sample fell under it. */
const Site *hot_code_call_site(const HotCode *code, int call);

/* Charges the time that an instruction took, and for a call all that lies under it. Does nothing if
 * it is not the user's code. */
void hot_code_charge(const HotCode *code, const Cause *cause, int instruction, int blamed);

/* Whether the user wrote the instruction's statement, or it is in one of those foreign inlinees
 * (patterns that end in NULL; or NULL). They cannot reshape the insides of any other. */
bool hot_code_is_users(const HotCode *code, int instruction, const char *const *inlinees);
