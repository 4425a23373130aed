/* Trials that take a process each: confirmations, and everything where swapping cannot work.
 * `variants` has an entry for each hot method, NULL for one that is left alone. */
#pragma once

#include "lab/build.h"

/* Runs until the method is compiled under the pinned profile. `timing` gets only the outcome. */
bool fresh_build(Setup *setup, guint method, const Variant *const *variants, BuildReport *report,
                 Timing *timing, GError **error);

/* Times one process, with PIN_REPLAY for a slice and PIN_NONE for a confirmation. */
bool fresh_time(Setup *setup, PinMode pin, const Variant *const *variants, Timing *timing,
                GError **error);

/* The first part of that: runs until the methods are in their tiers, or `timing` says why not. */
Trial *fresh_start(Setup *setup, PinMode pin, const Variant *const *variants, Timing *timing,
                   GError **error);
/* The values that count, of a process whose methods have just reached their tiers. */
Window fresh_window(const Setup *setup);
