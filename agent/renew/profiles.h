/* The counters that instrumented code fills in for a renewal. The runtime's own would add to the
 * old counts, so these are the agent's. They are never freed, since neither is the code that
 * writes to them. Any thread may call. */
#pragma once

#include "jit/info.h"

/* Lays the rows out and returns their zeroed data, or NULL. With a function of 0 the counts are
 * thrown away. */
uint8_t *profiles_allocate(FunctionId function, PgoRow *rows, uint32_t row_count);
/* Fixes the counts so far, as the JIT must not see them change. */
void profiles_freeze(void);
/* Ends the trial: its profiles are from now on what their methods have, or are forgotten. */
void profiles_settle(bool keep);

/* Gives the newest frozen profile that was kept, or with `on_trial` also one that is on trial. */
bool profiles_find(FunctionId function, bool on_trial, PgoRow **rows, uint32_t *row_count,
                   uint8_t **data);

/* Whether a histogram of this profile has seen the type or the method. */
bool profile_has_receiver(const PgoRow *rows, uint32_t row_count, const uint8_t *data,
                          uint64_t receiver);
