#include "report/explain/sarif.h"

#include <string.h>

#include "report/explain/explain.h"
#include "report/format/json.h"

#define ROOT_ID "SRCROOT"
/* What a deterministic build puts in place of the repository's folder. */
#define MAPPED_ROOT "/_/"

static char *current_folder(void)
{
    g_autofree char *folder = g_get_current_dir();
    return g_build_filename(folder, "/", NULL);
}

static char *path_escape(const char *path)
{
    g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
    return g_uri_escape_string(slashed, "/", false);
}

json_t *sarif_new(void)
{
    g_autofree char *folder = current_folder();
    g_autofree char *escaped = path_escape(folder);
    return json_pack("{ss ss s[{s{s{ss ss s[]}} s{s{so}} s[{sb s[]}] s[]}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "jitscope", "version", JITSCOPE_VERSION, "rules",
                     "originalUriBaseIds", ROOT_ID, "uri", json_sprintf("file://%s", escaped),
                     "invocations", "executionSuccessful", true, "toolExecutionNotifications",
                     "results");
}

static json_t *artifact_json(const char *file)
{
    g_autofree char *folder = current_folder();
    size_t root = g_str_has_prefix(file, MAPPED_ROOT) ? strlen(MAPPED_ROOT)
                  : g_str_has_prefix(file, folder)    ? strlen(folder)
                                                      : 0;
    g_autofree char *escaped = path_escape(file + root);
    bool has_drive = g_ascii_isalpha(file[0]) && file[1] == ':';
    if (root == 0 && (file[0] == '/' || has_drive))
        return json_pack("{so}", "uri", json_sprintf("file://%s%s", has_drive ? "/" : "", escaped));
    return json_pack("{ss ss}", "uri", escaped, "uriBaseId", ROOT_ID);
}

static json_t *locations_json(const Finding *finding)
{
    if (!finding->method)
        return json_array();
    json_t *location = json_pack("{s[{so ss}]}", "logicalLocations", "fullyQualifiedName",
                                 json_text(finding->method->name), "kind", "function");
    if (finding->file)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{so s{sI}}", "artifactLocation",
                                      artifact_json(finding->file), "region", "startLine",
                                      (json_int_t)finding->line));
    return json_pack("[o]", location);
}

/* A viewer takes "[words](address)" for a link, and a name can hold that (3.11.6). */
static json_t *message_json(const char *text)
{
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "](", "] (", 0);
    return json_pack("{so}", "text", json_text(plain->str));
}

static size_t rule_index(json_t *rules, const char *kind)
{
    size_t index;
    json_t *rule;
    json_array_foreach(
        rules, index,
        rule) if (g_str_equal(json_string_value(json_object_get(rule, "id")), kind)) return index;
    json_array_append_new(rules, json_pack("{ss s{so} s{s[s]}}", "id", kind, "shortDescription",
                                           "text", json_sprintf("Measured cost: %s", kind),
                                           "properties", "tags", "performance"));
    return index;
}

/* It leaves the line out, so that an alert stays the same one when code above it is edited. */
static json_t *fingerprint_json(const Finding *finding, const char *benchmark)
{
    g_autofree char *identity =
        g_strjoin("\n", finding->kind, finding->cause, finding->method ? finding->method->name : "",
                  finding->source ? finding->source : "", benchmark, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    return json_pack("{ss}", "finding/v1", digest);
}

static json_t *result_json(json_t *rules, const Finding *finding, const char *benchmark)
{
    g_autofree char *text = finding_describe(finding);
    bool is_certain = finding->certainty == CERTAINTY_CERTAIN;
    g_autofree char *message = g_strdup_printf(
        "%.1f%% of the time%s%s. %s%s Try: %s", 100 * finding->share, benchmark ? " of " : "",
        benchmark ? benchmark : "", is_certain ? "" : "Likely: ", text, finding->remedy);
    return json_pack("{ss sI ss sf so so so s{sf ss}}", "ruleId", finding->kind, "ruleIndex",
                     (json_int_t)rule_index(rules, finding->kind), "level",
                     finding->matters ? "warning" : "note", "rank", MIN(100 * finding->share, 100),
                     "message", message_json(message), "locations", locations_json(finding),
                     "partialFingerprints", fingerprint_json(finding, benchmark), "properties",
                     "share", finding->share, "certainty", certainty_name(finding->certainty));
}

void sarif_add(json_t *log, const Explanation *explanation, const char *benchmark)
{
    json_t *rules, *notifications, *results;
    json_unpack(log, "{s[{s{s{so}} s[{so}] so}]}", "runs", "tool", "driver", "rules", &rules,
                "invocations", "toolExecutionNotifications", &notifications, "results", &results);
    for (guint i = 0; i < explanation->findings->len; i++)
        json_array_append_new(results,
                              result_json(rules, explanation_finding(explanation, i), benchmark));
    for (guint i = 0; i < explanation->doubts->len; i++)
        json_array_append_new(notifications,
                              json_pack("{ss so}", "level", "note", "message",
                                        message_json(explanation->doubts->items[i].text)));
}
