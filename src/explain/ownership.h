/* Which code is the user's own: what they can edit, as opposed to the framework and packages.
 *
 * The build says so in the NAME.deps.json beside the assemblies, where each is a project, a package
 * or part of the runtime. An assembly that none lists is the user's if it has a PDB, and otherwise
 * unless its folder or its name is the framework's. What the SDK's source generators wrote into
 * it is not the user's. */
#pragma once

#include "profile/profile.h"
#include "symbols/catalog.h"

typedef struct Ownership Ownership;

/* Assemblies whose file name holds one of `also`, in any letter case, are the user's in any case.
 * One that begins with a slash has to be the whole name.
 * It may be NULL, and is borrowed. */
Ownership *ownership_new(Catalog *catalog, const char *const *also);
void ownership_free(Ownership *ownership);

/* False for NULL, and for all that is not managed or was generated at run time. */
bool ownership_includes(Ownership *ownership, const Method *method);
