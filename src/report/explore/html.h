/* The page of `explore --html`, written one exploration at a time. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "explore/result.h"

typedef struct {
    FILE *out;
    guint entries;     /* of `benchmarks`, so far */
    size_t code_bytes; /* of assembly, so far */
} ExplorePage;

ExplorePage html_explore_begin(FILE *out);
/* Needs result_find_effects. Reads the variants' listings from the store, and keeps none. */
bool html_explore_add(ExplorePage *page, Result *result, Store *store, GError **error);
/* `totals` is from explore_json_totals. */
void html_explore_end(ExplorePage *page, const json_t *totals);
