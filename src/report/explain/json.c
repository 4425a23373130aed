#include "report/explain/explain.h"

#include "report/format/json.h"

static json_t *parts_json(const GArray *parts)
{
    json_t *array = json_array();
    for (guint i = 0; i < parts->len; i++) {
        const FindingPart *part = &g_array_index(parts, FindingPart, i);
        json_array_append_new(array, json_pack("{so so}", "name", json_text(part->name), "share",
                                               json_figure(part->share)));
    }
    return array;
}

static json_t *proof_json(const Proof *proof)
{
    static const char *const VERDICTS[] = {[PROOF_UNTRIED] = "untried",
                                           [PROOF_NO_GAIN] = "none",
                                           [PROOF_UNDECIDED] = "undecided",
                                           [PROOF_FASTER] = "faster"};
    return json_pack("{ss so so so sb so so}", "verdict", VERDICTS[proof->verdict], "ratio",
                     json_figure(proof->ratio.ratio), "ratio_low", json_figure(proof->ratio.low),
                     "ratio_high", json_figure(proof->ratio.high), "shared", proof->shared,
                     "changes", json_text(proof->changes), "text", json_text(proof->text));
}

json_t *finding_json(const Finding *finding)
{
    g_autofree char *text = finding_describe(finding);
    json_t *object = json_object();
    json_object_set_new(object, "kind", json_text(finding->kind));
    json_object_set_new(object, "share", json_figure(finding->share));
    json_object_set_new(object, "method",
                        json_text(finding->method ? finding->method->name : NULL));
    json_object_set_new(object, "file", json_text(finding->file));
    json_object_set_new(object, "line", finding->file ? json_integer(finding->line) : json_null());
    json_object_set_new(object, "certainty", json_text(certainty_name(finding->certainty)));
    json_object_set_new(object, "text", json_text(text));
    json_object_set_new(object, "remedy", json_text(finding->remedy));
    json_object_set_new(object, "evidence", json_text(finding->evidence));
    json_object_set_new(object, "source", json_text(finding->source));
    json_object_set_new(object, "through", json_text(finding->through));
    json_object_set_new(object, "parts", parts_json(finding->parts));
    json_object_set_new(object, "own", json_boolean(finding->own));
    json_object_set_new(object, "matters", json_boolean(finding->matters));
    if (finding->proof.verdict != PROOF_UNASKED)
        json_object_set_new(object, "proof", proof_json(&finding->proof));
    return object;
}

void explanation_json_fill(json_t *object, const Explanation *explanation)
{
    json_t *findings = json_array(), *hot_methods = json_array();
    for (guint i = 0; i < explanation->findings->len; i++)
        json_array_append_new(findings, finding_json(explanation_finding(explanation, i)));
    for (guint i = 0; i < explanation->hot_methods->len; i++) {
        const HotSpot *hot = &g_array_index(explanation->hot_methods, HotSpot, i);
        json_array_append_new(hot_methods, json_pack("{so so}", "name", json_text(hot->name),
                                                     "share", json_figure(hot->share)));
    }
    double explained;
    explanation_count(explanation, true, &explained);
    g_autofree char *conclusion = explanation_conclude(explanation, false);
    json_object_set_new(object, "conclusion", json_text(conclusion));
    json_object_set_new(object, "samples", json_integer((json_int_t)explanation->samples));
    json_object_set_new(object, "event", json_text(explanation->event));
    json_object_set_new(object, "explained", json_figure(explained));
    json_object_set_new(object, "findings", findings);
    json_object_set_new(object, "hot_methods", hot_methods);
    json_set_doubts(object, "note", explanation->doubts);
}
