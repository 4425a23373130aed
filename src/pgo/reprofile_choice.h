/* Which methods to recompile. Each function appends to an array of RenewalEntry. */
#pragma once

#include "pgo/renewal.h"

/* The method that each pattern names, or the state machine that is its body, and the sampled ones
 * that inlined it. Fails unless each pattern names one method. */
bool reprofile_choose_named(const Profile *profile, const SampleFilter *window,
                            const char *const *patterns, GArray *entries, Doubts *notes,
                            GError **error);

/* Where the JIT cannot say which inlinee's profile made this body stale: all that could have. */
void reprofile_choose_inlinees(const Profile *profile, const CodeVersion *code, StaleKind kind,
                               GArray *entries);
