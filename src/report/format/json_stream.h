/* A --json document whose one long list is printed as it is made, so that it need not fit in
 * memory. */
#pragma once

#include <stdbool.h>

#include "report/format/json.h"

/* Prints "schema", and opens the list under this name. */
void json_stream_begin(FILE *out, const char *list);
void json_stream_item(FILE *out, const json_t *item, bool first);
/* Closes the list, and ends the document with the fields of `rest`, of which there must be some. */
void json_stream_end(FILE *out, const json_t *rest);
