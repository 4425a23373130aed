/* Where `explain` sends each explanation: standard output, and the files that were asked for. */
#pragma once

#include <jansson.h>

#include "explain/finding.h"
#include "profile/tally.h"
#include "report/format/output.h"
#include "symbols/catalog.h"

/* Starts zeroed. The first four are options. */
typedef struct {
    bool all, json;
    char *sarif_path, *html_path;

    Output *sarif, *html;
    json_t *document, *log;
} ExplainOutputs;

/* Call it before the long work, so that a bad path fails at once. */
bool explain_outputs_open(ExplainOutputs *outputs, GError **error);

/* `benchmark` is NULL unless the explanation is one of a suite's. */
void explain_outputs_add(ExplainOutputs *outputs, const Explanation *explanation,
                         const SampleFilter *filter, Catalog *catalog, const char *benchmark);
void explain_outputs_add_failure(ExplainOutputs *outputs, const char *benchmark,
                                 const char *reason);

bool explain_outputs_finish(ExplainOutputs *outputs, GError **error);

void explain_outputs_clear(ExplainOutputs *outputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ExplainOutputs, explain_outputs_clear)
