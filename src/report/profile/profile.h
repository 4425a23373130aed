/* A profile's Summary for people, programs and spreadsheets. docs/report.md lists the fields. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "profile/summary.h"

/* Prints at most `top` methods; 0 prints all. */
void profile_print(FILE *out, const Summary *summary, guint top);

/* The pieces of that text which the browser shows too. The caller frees each. */
char *profile_heading_text(const Summary *summary);
char *profile_titles_text(const Summary *summary, int name_width);
char *profile_row_text(const Summary *summary, const SummaryRow *row, int name_width);

/* The document of `report --json`. */
json_t *profile_json(const Summary *summary);

void profile_write_csv(FILE *out, const Summary *summary);

/* One line for each distinct stack, "outer;inner COUNT", as flame graph tools read. */
void profile_write_folded(FILE *out, const Summary *summary);
