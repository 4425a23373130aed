/* What a search may vary: the words of --vary, as the bits that the kinds give them. */
#pragma once

#include "decision/decision.h"
#include "host/doubts.h"

/* Reads a list such as "cse,inline". Anything else is wrong usage. */
bool vary_parse(const char *text, guint *bits, GError **error);
/* What is varied by "all", and when nothing is said: whatever is safe. */
guint vary_default(void);
/* "cse, force, inline, knobs, experimental". */
const char *vary_words(void);

/* Adds a doubt for each kind that is asked for (0: all) and has a reason in `unavailable`, which is
 * by kind. Fails if all have. */
bool vary_check_available(guint asked, char *const *unavailable, Doubts *doubts, GError **error);

bool vary_has_kind(guint bits, DecisionKind kind);
bool vary_has_decision(guint bits, const Decision *decision);
