/* Findings as a SARIF 2.1.0 log, which editors and code scanning show at their lines. */
#pragma once

#include <jansson.h>

#include "explain/finding.h"

/* A log with one run and no results. Files under the current folder get relative addresses. */
json_t *sarif_new(void);

/* `benchmark` names what was run, or is NULL. */
void sarif_add(json_t *log, const Explanation *explanation, const char *benchmark);
