/* A property in a program's project file. */
#pragma once

#include "patch/edits.h"

/* The project file that builds an assembly, looked for above that and above one of its source
 * files. NULL if there is none, or no telling which. The caller frees it. */
char *project_find(const char *assembly_path, const char *source_path);

/* Sets the offset of the change. False if there is nothing to change. "true" is taken for the
 * default, so a project that does not name the property has nothing. */
bool project_set_property(Edits *edits, const char *name, const char *value, guint *offset);
