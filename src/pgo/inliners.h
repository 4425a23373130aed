/* Which methods were inlined into which optimised bodies, also where the runtime did not say.
 *
 * Code compiled before an attach has no inline tree. There, a callee is taken to be inlined if the
 * IL calls it, the JIT could inline it, and the machine code does not call it. That also takes in
 * a call which the JIT removed as dead. */
#pragma once

#include "profile/profile.h"

typedef struct Inliners Inliners;

/* The profile must not grow while this is in use. */
Inliners *inliners_new(const Profile *profile);
void inliners_free(Inliners *inliners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inliners, inliners_free)

/* The Methods in this body, at any depth, among those that the profile knows. Free the array. */
GPtrArray *inliners_find_inlinees(Inliners *inliners, const CodeVersion *code);
/* Whether the method's IL makes a call that PGO could guard. */
bool inliners_has_virtual_call(Inliners *inliners, const Method *method);
/* Whether it has a path that PGO could take for cold. */
bool inliners_has_branch(Inliners *inliners, const Method *method);
/* The path of an assembly that was needed for those and could not be read, or NULL. */
const char *inliners_unreadable(const Inliners *inliners);

/* Whether they are one method in the source, whatever their instantiations. */
bool method_same_definition(const Method *a, const Method *b);
