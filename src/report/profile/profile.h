/* A profile's Summary for people, programs and spreadsheets. docs/commands/report.md lists the
 * fields. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "profile/summary.h"
#include "report/format/table.h"

/* Prints at most `top` methods; 0 prints all. */
void profile_print(FILE *out, const Summary *summary, guint top);

/* The pieces of that text which the browser shows too. The caller frees each. */
char *profile_heading_text(const Summary *summary);
Table *profile_table(const Summary *summary, guint rows, int name_width);

/* The document of `report --json`. */
json_t *profile_json(const Summary *summary);

void profile_write_csv(FILE *out, const Summary *summary);

/* One line for each distinct stack, "outer;inner COUNT", as flame graph tools read. */
void profile_write_folded(FILE *out, const Summary *summary);

/* The stacks of each thread, for the speedscope viewer. */
void profile_write_speedscope(FILE *out, const Summary *summary);
