/* Which method of one build is which of the other.
 *
 * Tokens shift with every edit, so methods are matched by name and signature. The numbers in the
 * names of lambdas, local functions and state machines shift too: they are left out, and where
 * that leaves several methods with one name, their IL tells them apart. Of the user's methods that
 * are left over, one with a new signature is matched by its name, and a renamed one by its IL. */
#pragma once

#include "diff/takes.h"

/* One method, in all the takes of both sides. */
typedef struct {
    const Method *methods[SIDES]; /* NULL on a side that never ran it */
    bool own;                     /* the user's, or from a library that the sides differ in */

    /* Filled in by the ledger. */
    double heat[SIDES]; /* of `methods`, which are the hottest of those that it stands for */
    bool is_merged;     /* its time counts for its caller */
} Twin;

typedef struct Matching Matching;

/* It borrows from the takes. */
Matching *matching_new(const Takes *takes);
void matching_free(Matching *matching);

/* NULL only for NULL. */
Twin *matching_twin(const Matching *matching, const Method *method);

/* The user's `also_own`, and the libraries that differ between the sides. */
const char *const *matching_also_own(const Matching *matching);

typedef enum {
    IL_UNKNOWN, /* it has none, one side lacks it, or an assembly is not at hand */
    IL_SAME,
    IL_CHANGED,
} IlComparison;

IlComparison matching_compare_il(const Matching *matching, const Twin *twin);

static inline bool twin_is_on_both_sides(const Twin *twin)
{
    return twin->methods[SIDE_OLD] && twin->methods[SIDE_NEW];
}

/* The new side's, if it has one. */
static inline const Method *twin_method(const Twin *twin)
{
    return twin->methods[twin->methods[SIDE_NEW] ? SIDE_NEW : SIDE_OLD];
}
