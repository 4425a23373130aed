/* A diff as text, Markdown, JSON and a page. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "diff/result.h"

void diff_print_text(FILE *out, const Diff *diff, bool with_assembly);
void diff_print_markdown(FILE *out, const Diff *diff);
json_t *diff_document(const Diff *diff, bool with_assembly);
void diff_write_page(FILE *out, const Diff *diff);
