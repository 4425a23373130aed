/* How far down the stack a method's JIT decisions reach.
 *
 * They reach its own code, the stubs and helpers that it calls, its small callees, and whatever any
 * version of it has inlined, since another version may call that instead. Any other callee does the
 * same work whatever is decided. */
#pragma once

#include "profile/profile.h"

typedef struct Reach Reach;

Reach *reach_new(void);
void reach_free(Reach *reach);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reach, reach_free)

/* Call it before using a second profile. What inlined what is remembered. */
void reach_leave_profile(Reach *reach);
/* Takes in the inline trees that the profile has gained. */
void reach_learn(Reach *reach, const Profile *profile);

/* Whether the code is a stub, a helper or anything else that is no ordinary managed method. */
bool reach_is_helper(const CodeVersion *code);
/* Whether an ordinary method is so short that calling it is much of its cost. */
bool reach_is_small(Reach *reach, const CodeVersion *code);

/* Whether the callee was ever inlined into the caller, or into something that was. */
bool reach_has_inlined(Reach *reach, const Method *caller, const Method *callee);

/* Whether the caller has both inlined the callee and left by a jump to it. A tail call takes the
 * caller's frame off the stack, so the callee's has to stand for it, whoever called. */
bool reach_stands_for(Reach *reach, const Method *caller, const Method *callee);

/* Whether they are one method, in whichever instantiation: a steering rule covers all. */
bool reach_same_method(const Method *a, const Method *b);
