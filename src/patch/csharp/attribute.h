/* Gives a declaration other MethodImplOptions, with the least change to its text. */
#pragma once

#include "patch/csharp/declaration.h"
#include "patch/edits.h"

/* `compiled` are the options that the assembly has for it, which is how a constant's value is
 * known. Returns NULL and sets the offset of the change, or else edits nothing and says why: "its
 * ...". */
const char *attribute_change(const CsSource *source, const Declaration *declaration, guint compiled,
                             guint wanted, Edits *edits, guint *offset);

/* Such as "MethodImplOptions.NoInlining | MethodImplOptions.Synchronized", with `qualifier` before
 * each. The caller frees it. */
char *options_spell(guint options, const char *qualifier);
