/* A method's hot instructions, old beside new, with their addresses masked. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "diff/result.h"

void assembly_print(FILE *out, const MethodDelta *method);

/* As diff_json, with "hot" for each step, and "share" and "masked" for each instruction. A long
 * method keeps only its hot steps. */
json_t *assembly_json(const MethodDelta *method);
