/* The difference between two listings, as a unified diff with source lines, or as JSON. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "listing/listing_diff.h"

/* The labels name the two sides, such as "default" and "experiment 7". */
void diff_print(FILE *out, const ListingDiff *diff, const char *before_label,
                const char *after_label);

/*
 * {before, after: {code_size, inlinees[]}, removed, added, renamed, steps[]: {kind (same, renamed,
 * removed or added), before, after: {offset, text, target, target_inferred, file, line, source}
 * or null}}
 */
json_t *diff_json(const ListingDiff *diff);
