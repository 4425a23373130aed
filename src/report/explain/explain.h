/* Findings for people, for scripts and for editors. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "explain/finding.h"
#include "listing/listing.h"

/* The findings that matter, or all of them. */
void explanation_print(FILE *out, const Explanation *explanation, bool all);

/* What costs and why, with its parts and what it goes through. The caller frees it. */
char *finding_describe(const Finding *finding);

/* One sentence: how much the findings that matter, or all of them, explain. The caller frees it. */
char *explanation_conclude(const Explanation *explanation, bool all);

/* Puts the findings that fall in that code version into its listing, as remarks. */
void listing_add_findings(Listing *listing, const CodeVersion *code,
                          const Explanation *explanation);

/* Adds the explanation's fields to an object. */
void explanation_json_fill(json_t *object, const Explanation *explanation);
json_t *finding_json(const Finding *finding);
