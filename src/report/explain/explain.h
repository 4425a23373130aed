/* Findings for people, for scripts and for editors. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "explain/finding.h"

/* The findings that matter, or all of them. */
void explanation_print(FILE *out, const Explanation *explanation, bool all);

/* What costs and why, with its parts and what it goes through. The caller frees it. */
char *finding_describe(const Finding *finding);

/* Adds the explanation's fields to an object. */
void explanation_json_fill(json_t *object, const Explanation *explanation);
json_t *finding_json(const Finding *finding);
