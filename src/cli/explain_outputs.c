#include "cli/explain_outputs.h"

#include "host/error.h"
#include "host/secrets.h"
#include "report/explain/explain.h"
#include "report/explain/sarif.h"
#include "report/format/json.h"
#include "report/format/text.h"
#include "report/profile/html.h"

static int stdout_claims(const ExplainOutputs *outputs)
{
    return outputs->json + (g_strcmp0(outputs->sarif_path, "-") == 0) +
           (g_strcmp0(outputs->html_path, "-") == 0);
}

bool explain_outputs_open(ExplainOutputs *outputs, GError **error)
{
    if (stdout_claims(outputs) > 1)
        return error_set(error, JITSCOPE_ERROR_USAGE,
                         "only one of --json, --sarif - and --html - can have standard output");
    outputs->document = json_document_new();
    outputs->log = sarif_new();
    return (!outputs->sarif_path || (outputs->sarif = output_open(outputs->sarif_path, error))) &&
           (!outputs->html_path || (outputs->html = output_open(outputs->html_path, error)));
}

static json_t *benchmark_add(ExplainOutputs *outputs, const char *name, const char *failure)
{
    if (!json_object_get(outputs->document, "benchmarks")) {
        json_object_set_new(outputs->document, "findings", json_array());
        json_object_set_new(outputs->document, "benchmarks", json_array());
    }
    json_t *benchmarks = json_object_get(outputs->document, "benchmarks");
    if (stdout_claims(outputs) == 0) {
        g_autofree char *safe = text_safe(name);
        text_print(stdout, TEXT_BOLD, "%s%s\n\n", json_array_size(benchmarks) ? "\n" : "", safe);
    }
    json_t *object =
        json_pack("{so ss so s[]}", "name", json_text(name), "status",
                  failure ? "failed" : "explained", "reason", json_text(failure), "findings");
    json_array_append_new(benchmarks, object);
    return object;
}

static double share_of(const json_t *finding)
{
    return json_number_value(json_object_get(finding, "share"));
}

/* A suite's own list has those of all its benchmarks, the largest first. */
static void findings_merge(json_t *all, const json_t *benchmark)
{
    size_t index, place = 0;
    json_t *finding;
    json_array_foreach(json_object_get(benchmark, "findings"), index, finding)
    {
        json_object_set(finding, "benchmark", json_object_get(benchmark, "name"));
        while (place < json_array_size(all) &&
               share_of(json_array_get(all, place)) >= share_of(finding))
            place++;
        json_array_insert(all, place, finding);
    }
}

void explain_outputs_add(ExplainOutputs *outputs, const Explanation *explanation,
                         const SampleFilter *filter, Catalog *catalog, const char *benchmark)
{
    json_t *object = benchmark ? benchmark_add(outputs, benchmark, NULL) : outputs->document;
    explanation_json_fill(object, explanation);
    if (benchmark)
        findings_merge(json_object_get(outputs->document, "findings"), object);
    sarif_add(outputs->log, explanation, benchmark);
    if (stdout_claims(outputs) == 0)
        explanation_print(stdout, explanation, outputs->all);
    fflush(stdout);
    if (outputs->html)
        html_explanation_write(output_stream(outputs->html), explanation, filter, catalog);
}

void explain_outputs_add_failure(ExplainOutputs *outputs, const char *benchmark, const char *reason)
{
    g_autoptr(Secrets) secrets = secrets_new();
    g_autofree char *shared = g_strdup(reason);
    secrets_hide(secrets, &shared);
    benchmark_add(outputs, benchmark, shared);
    g_clear_pointer(&outputs->html, output_free);
    if (stdout_claims(outputs) == 0)
        text_print(stdout, TEXT_WARNING, "Failed: %s\n", reason);
}

bool explain_outputs_finish(ExplainOutputs *outputs, GError **error)
{
    if (outputs->json)
        json_document_print(stdout, outputs->document);
    if (outputs->sarif)
        json_document_print(output_stream(outputs->sarif), outputs->log);
    return (!outputs->sarif || output_commit(outputs->sarif, error)) &&
           (!outputs->html || output_commit(outputs->html, error));
}

void explain_outputs_clear(ExplainOutputs *outputs)
{
    g_free(outputs->sarif_path);
    g_free(outputs->html_path);
    output_free(outputs->sarif);
    output_free(outputs->html);
    json_decref(outputs->document);
    json_decref(outputs->log);
}
