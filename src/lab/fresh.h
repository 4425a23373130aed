/* Trials that take a process each: confirmations, and everything where swapping cannot work.
 * `variants` has an entry for each hot method, NULL for one that is left alone. */
#pragma once

#include "lab/build.h"

/* Runs until the method is compiled under the pinned profile. `result` gets only the outcome. */
bool fresh_build(Lab *lab, guint method, const Variant *const *variants, BuildReport *report,
                 Measurement *result, GError **error);

/* Times one process, with PIN_REPLAY for a slice and PIN_NONE for a confirmation. */
bool fresh_time(Lab *lab, PinMode pin, const Variant *const *variants, Measurement *result,
                GError **error);

/* The first part of that, for a caller who steps the process. */
typedef struct {
    Trial *trial; /* the caller frees it */
    const Variant *const *variants;
    Measurement *result;
    pid_t worker;        /* the process that has the code, once it is in its tiers; else 0 */
    uint64_t settled_ns; /* when the rest of the hot code should be too */
} Fresh;

/* Starts a confirmation's process. `guard` may be NULL. */
bool fresh_begin(Fresh *fresh, Lab *lab, Guard *guard, const Variant *const *variants,
                 Measurement *result, GError **error);
/* Whether its next timings are worth taking. If they never will be, the result says why, unless the
 * program has simply ended. */
bool fresh_is_warm(Fresh *fresh);
/* When OSR code under test gave way to a higher tier, or 0. */
uint64_t fresh_superseded_at(const Fresh *fresh);
