/* Findings under their areas, each gap followed by its remedy. */
#include "report/doctor.h"

#include "report/format/text.h"

static const char *const STATUS_NAMES[] = {"ok", "limited", "broken"};
static const TextStyle STATUS_STYLES[] = {TEXT_GOOD, TEXT_WARNING, TEXT_HOT};
static const char *const CONCLUSIONS[] = {
    "Everything works on this machine.",
    "jitscope works on this machine, with the limits listed.",
    "jitscope cannot work until what is broken is mended.",
};

void diagnosis_print(FILE *out, const Diagnosis *diagnosis)
{
    const char *area = "";
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        if (!g_str_equal(finding->area, area))
            text_print(out, TEXT_BOLD, "%s%c%s\n", i ? "\n" : "", g_ascii_toupper(*finding->area),
                       finding->area + 1);
        area = finding->area;
        g_autofree char *text = text_safe(finding->text);
        text_print(out, STATUS_STYLES[finding->status], "  %-9s", STATUS_NAMES[finding->status]);
        text_print(out, TEXT_PLAIN, "%s\n", text);
        if (finding->remedy)
            text_print(out, TEXT_DIM, "  %-9s-> %s\n", "", finding->remedy);
    }
    text_print(out, TEXT_PLAIN, "\n%s\n", CONCLUSIONS[diagnosis_worst(diagnosis)]);
}

static json_t *runtime_json(const DoctorRuntime *runtime)
{
    const JitIdentity *jit = runtime->jit;
    json_t *kinds = json_array();
    for (DecisionKind kind = 0; jit && kind < DECISION_KIND_COUNT; kind++)
        if (!jit->unavailable[kind])
            json_array_append_new(kinds, json_string(decision_kind_name(kind)));
    return json_pack("{so so so so}", "path", json_text(runtime->path), "version",
                     json_text(jit ? jit->runtime_version : NULL), "jit",
                     json_text(jit ? jit->build_id : NULL), "can_vary", kinds);
}

json_t *diagnosis_json(const Diagnosis *diagnosis)
{
    json_t *document = json_document_new(), *findings = json_array(), *runtimes = json_array();
    for (guint i = 0; i < diagnosis->findings->len; i++) {
        const Finding *finding = &g_array_index(diagnosis->findings, Finding, i);
        json_array_append_new(
            findings, json_pack("{ss ss ss so so}", "area", finding->area, "id", finding->id,
                                "status", STATUS_NAMES[finding->status], "text",
                                json_text(finding->text), "remedy", json_text(finding->remedy)));
    }
    for (guint i = 0; i < diagnosis->runtimes->len; i++)
        json_array_append_new(runtimes,
                              runtime_json(&g_array_index(diagnosis->runtimes, DoctorRuntime, i)));
    json_object_set_new(document, "conclusion",
                        json_string(CONCLUSIONS[diagnosis_worst(diagnosis)]));
    json_object_set_new(document, "findings", findings);
    json_object_set_new(document, "runtimes", runtimes);
    return document;
}
