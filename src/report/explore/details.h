/* The search's own figures as tables. They flatter the best rows, so they never open a report. */
#pragma once

#include "explore/conclusion.h"

#include <stdio.h>

/* For each method: what was tried, the best codes, the decisions that mattered, and its own doubts.
 * Needs result_find_effects. */
void details_print(FILE *out, const Result *result);
/* The line that names a method. */
void details_print_head(FILE *out, const char *indent, const MethodResult *method);
/* One experiment's row, under the default's. */
void details_print_row(FILE *out, const MethodResult *method, guint experiment);
