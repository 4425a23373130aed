/* The HTML report: one file that opens offline. It is the page in web/, with its style and scripts
 * inlined, and with JSON documents as named parts from which the scripts draw it.
 *
 *     html_begin(out, "compare");  html_part(out, "compare", document);  html_end(out);
 *
 * Parts are written as they come, so a large suite is never in memory at once. */
#pragma once

#include <jansson.h>
#include <stdio.h>

/* `page` is a key of PAGES in web/main.js. */
void html_begin(FILE *out, const char *page);
/* `name` is ours, never the user's; several parts may share one. Returns the bytes written. */
size_t html_part(FILE *out, const char *name, const json_t *document);
/* What html_part would return. */
size_t html_part_size(const json_t *document);
void html_end(FILE *out);
