/* The JIT's settings that are worth varying for one method. */
#pragma once

#include "decision/decision.h"
#include "wire/steering.h"

/* Whether the table has this value of this setting. */
bool knob_is_vetted(const char *name, const char *value);

/* Appends a Decision for each row whose setting this JIT has, with another value now in force. */
void knobs_offer(GPtrArray *decisions, const JitReport *jit);
