/* The JIT's settings that are worth varying for one method. */
#pragma once

#include "target/decision.h"
#include "wire/steering.h"

typedef struct {
    const char *name;
    const char *value;   /* decimal, or "all" for a list of methods */
    double impact;       /* as in Decision */
    const char *meaning; /* of that value, as an imperative */
} Knob;

/* The table's row for this value of this setting, or NULL. */
const Knob *knob_find(const char *name, const char *value);

/* Appends a Decision for each row whose setting this JIT has, with another value now in force. */
void knobs_offer(GPtrArray *decisions, const JitReport *jit);
