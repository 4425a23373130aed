/* Explorations as text, Markdown, CSV and JSON. Each function takes one result, so that a suite of
 * any size is written with only one in memory. docs/commands/show.md describes the columns and
 * fields. */
#pragma once

#include "explore/conclusion.h"

#include <jansson.h>
#include <stdio.h>

/* For a lone benchmark: the answer with its winners, and then what was tried with its doubts. */
void explore_print(FILE *out, const Result *result);
void explore_print_notes(FILE *out, const Result *result);
/* A few lines, for one benchmark of many. */
void explore_print_brief(FILE *out, const Result *result);
/* One experiment: its changes and figures, and its diff if the listings are loaded. */
void explore_print_experiment(FILE *out, const MethodResult *method, guint experiment);
void explore_print_diff(FILE *out, const MethodResult *method, guint experiment);

/* A suite's comment leads with its conclusion, so its rows are gathered first. */
typedef struct ExploreMarkdown ExploreMarkdown;
ExploreMarkdown *explore_markdown_new(void);
void explore_markdown_add(ExploreMarkdown *markdown, const Result *result);
void explore_markdown_print(FILE *out, const ExploreMarkdown *markdown, const char *conclusion);
void explore_markdown_free(ExploreMarkdown *markdown);

/* A row for each experiment; for a NULL result, the titles. */
void explore_csv(FILE *out, const Result *result);
/* Likewise for each decision. Needs result_find_effects. */
void effects_csv(FILE *out, const Result *result);

/* The result's entries in `benchmarks`: one for each method, and at least one. An experiment whose
 * listing is loaded has its `diff`. Needs result_find_effects. */
json_t *explore_json_benchmarks(const Result *result);
/* Its entry in `combined`, or NULL. */
json_t *explore_json_combined(const Result *result);
/* The fields of the document besides `schema` and `benchmarks`. Takes `combined`. */
json_t *explore_json_totals(const SuiteTally *tally, const char *conclusion, guint trials_run,
                            json_t *combined);
