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

/* The first part of that: runs until the methods are in their tiers, or `result` says why not. */
Trial *fresh_start(Lab *lab, PinMode pin, const Variant *const *variants, Measurement *result,
                   GError **error);
/* Then until a timing is warm, and gives its index; or until the program ends or goes wrong. */
bool fresh_warm_up(Trial *trial, Measurement *result, uint64_t *warm_index, GError **error);
