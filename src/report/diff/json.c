#include <math.h>

#include "report/diff/assembly.h"
#include "report/diff/diff.h"
#include "report/diff/words.h"
#include "report/format/html.h"
#include "report/format/json.h"

static json_t *change_json(const Change *change)
{
    return json_pack("{so so so so ss so so so}", "kind", json_text(change->kind), "text",
                     json_text(change->text), "file", json_text(change->file), "line",
                     change->file ? json_integer(change->line) : json_null(), "side",
                     side_name(change->side), "source", json_text(change->source), "remedy",
                     json_text(change->remedy), "evidence", json_text(change->evidence));
}

static json_t *method_json(const MethodDelta *method, bool with_assembly)
{
    json_t *changes = json_array();
    for (guint i = 0; i < method->changes->len; i++)
        json_array_append_new(changes, change_json(method_delta_change(method, i)));
    json_t *object =
        json_pack("{so so so so so so ss so}", "name", json_text(method->name), "signature",
                  json_text(method->signature), "title", json_text(method->written), "part",
                  json_figure(method_delta_part(method)), "old",
                  json_figure(method->costs[SIDE_OLD]), "new", json_figure(method->costs[SIDE_NEW]),
                  "code", basis_name(method->basis), "changes", changes);
    if (with_assembly)
        json_object_set_new(object, "assembly", assembly_json(method));
    return object;
}

static json_t *text_take(char *text)
{
    g_autofree char *taken = text;
    return json_text(taken);
}

static json_t *difference_json(const Difference *difference, bool with_assembly)
{
    static const char *const statuses[] = {
        [DIFFERENCE_TIMED] = "timed",   [DIFFERENCE_SHARES] = "shares",
        [DIFFERENCE_ADDED] = "added",   [DIFFERENCE_REMOVED] = "removed",
        [DIFFERENCE_FAILED] = "failed", [DIFFERENCE_SKIPPED] = "skipped",
    };
    json_t *object = json_object(), *methods = json_array();
    for (guint i = 0; i < difference->methods->len; i++)
        json_array_append_new(methods,
                              method_json(difference_method(difference, i), with_assembly));
    if (difference->name)
        json_object_set_new(object, "name", json_text(difference->name));
    json_object_set_new(object, "status", json_string(statuses[difference->status]));
    json_object_set_new(object, "reason", json_text(difference->failure));
    json_object_set_new(object, "conclusion", text_take(diff_words_verdict(difference)));
    json_object_set_new(object, "ratio", json_figure(difference->ratio.ratio));
    json_object_set_new(object, "ratio_low", json_figure(difference->ratio.low));
    json_object_set_new(object, "ratio_high", json_figure(difference->ratio.high));
    json_object_set_new(object, "verdict", json_string(ratio_verdict_name(difference->verdict)));
    json_object_set_new(object, "gate", json_text(gate_name(difference->gate)));
    json_object_set_new(object, "pairs", json_integer(difference->pairs));
    json_object_set_new(object, "old_median", json_figure(difference->medians[SIDE_OLD]));
    json_object_set_new(object, "new_median", json_figure(difference->medians[SIDE_NEW]));
    json_object_set_new(object, "unit", json_text(difference->unit));
    json_object_set_new(object, "deciding_budget_s",
                        json_figure(ceil(difference->deciding_budget_s)));
    json_object_set_new(object, "advice", text_take(diff_words_budget(difference)));
    json_object_set_new(object, "methods", methods);
    json_object_set_new(object, "rest", json_figure(difference_rest(difference)));
    return json_set_doubts(object, "note", difference->doubts);
}

static json_t *head_json(const Diff *diff)
{
    json_t *document = json_document_new();
    json_object_set_new(document, "old", json_text(diff->labels[SIDE_OLD]));
    json_object_set_new(document, "new", json_text(diff->labels[SIDE_NEW]));
    json_object_set_new(document, "conclusion", text_take(diff_words_conclusion(diff)));
    json_object_set_new(document, "max_ratio",
                        json_figure(diff->max_ratio ? diff->max_ratio : NAN));
    json_object_set_new(document, "gate", json_text(gate_name(diff_gate(diff))));
    return document;
}

json_t *diff_document(const Diff *diff, bool with_assembly)
{
    json_t *document = head_json(diff);
    if (!diff->is_suite) {
        json_object_update_new(document,
                               difference_json(diff->differences->pdata[0], with_assembly));
        return document;
    }
    json_t *benchmarks = json_array();
    for (guint i = 0; i < diff->differences->len; i++)
        json_array_append_new(benchmarks,
                              difference_json(diff->differences->pdata[i], with_assembly));
    json_object_set_new(document, "benchmarks", benchmarks);
    return document;
}

static json_t *flame_json(const GArray *flame)
{
    json_t *frames = json_array();
    for (guint i = 0; i < flame->len; i++) {
        const FlameFrame *frame = &g_array_index(flame, FlameFrame, i);
        json_array_append_new(frames, json_pack("{so si si so so}", "name", json_text(frame->name),
                                                "parent", frame->parent, "method", frame->method,
                                                "old", json_figure(frame->costs[SIDE_OLD]), "new",
                                                json_figure(frame->costs[SIDE_NEW])));
    }
    return frames;
}

/* The part "diff" has the benchmarks in brief, the worst first, and "diff-N" all of the Nth. */
void diff_write_page(FILE *out, const Diff *diff)
{
    g_autoptr(json_t) head = head_json(diff);
    g_autoptr(GPtrArray) ranked = diff_ranked(diff);
    json_t *benchmarks = json_array();
    json_object_set_new(head, "gate_text", text_take(diff_words_gate(diff)));
    json_object_set_new(head, "benchmarks", benchmarks);
    html_begin(out, "diff");
    for (guint i = 0; i < ranked->len; i++) {
        const Difference *difference = ranked->pdata[i];
        g_autoptr(json_t) whole = difference_json(difference, true);
        g_autofree char *name = g_strdup_printf("diff-%u", i);
        json_object_set_new(whole, "medians", text_take(diff_words_medians(difference)));
        json_object_set_new(whole, "no_methods", json_text(diff_words_no_methods(difference)));
        json_object_set_new(whole, "flame", flame_json(difference->flame));
        html_part(out, name, whole);
        json_array_append_new(benchmarks, difference_json(difference, false));
    }
    html_part(out, "diff", head);
    html_end(out);
}
