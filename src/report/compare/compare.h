/* Comparisons (Comparison *, one for each benchmark) as text, Markdown and JSON. */
#pragma once

#include "compare/result.h"
#include "report/format/json.h"

void comparisons_print(FILE *out, const GPtrArray *comparisons);
void comparisons_print_markdown(FILE *out, const GPtrArray *comparisons);
json_t *comparisons_json(const GPtrArray *comparisons);
