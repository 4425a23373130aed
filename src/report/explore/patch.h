/* A patch for people, for programs and for git. Each says what the patch does beyond its winner. */
#pragma once

#include "patch/patch.h"

#include <stdio.h>

#define PATCH_IS_PARTIAL "The gain was measured with all of the changes, so a part may not give it."

/* "Peaks.cs:9: put [...] on Peaks.Larger", or the decision's label if there is nothing to do. The
 * caller frees it. */
char *patch_part_summary(const PatchPart *part);
/* Whether some parts are patched and others not. */
bool patch_is_partial(const Patch *patch);

/* Each part and its note, after `lead` on every line. */
void patch_print_parts(FILE *out, const Patch *patch, const char *lead);
/* {complete, root, diff, changes[]: {change, text, file, line, patched, note}} */
json_t *patch_json(const Patch *patch);
/* The file: the parts as comments, which git skips, and then the diff. */
void patch_write(FILE *out, const Patch *patch);
