/* A plan in memory is its JSON document, always a valid one: parse.c checks what it reads. */
#include "plan/plan.h"

#include "host/error.h"
#include "wire/steering.h"

#include <math.h>
#include <string.h>

enum {
    RATIO_DIGITS = 4
};

Plan *plan_new(void)
{
    Plan *plan = g_new(Plan, 1);
    plan->document = json_pack("{si s[]}", "version", PLAN_VERSION, "methods");
    return plan;
}

void plan_free(Plan *plan)
{
    if (plan)
        json_decref(plan->document);
    g_free(plan);
}

static json_t *plan_entries(const Plan *plan)
{
    return json_object_get(plan->document, "methods");
}

guint plan_size(const Plan *plan)
{
    return (guint)json_array_size(plan_entries(plan));
}

static const char *member_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

bool plan_entries_collide(const json_t *a, const json_t *b)
{
    static const char *const IDENTITY[] = {"assembly", "il", "runtime", "jit"};
    for (size_t i = 0; i < G_N_ELEMENTS(IDENTITY); i++)
        if (!json_equal(json_object_get(a, IDENTITY[i]), json_object_get(b, IDENTITY[i])))
            return false;
    return true;
}

static void member_set_text(json_t *object, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    if (valid)
        json_object_set_new(object, key, json_string(valid));
}

static json_t *changes_describe(const PlanWinner *winner)
{
    json_t *changes = json_array();
    for (guint i = 0; i < variant_size(winner->variant); i++) {
        const char *fingerprint = variant_change(winner->variant, i);
        const Decision *decision =
            winner->decisions ? decision_list_find(winner->decisions, fingerprint) : NULL;
        json_t *change = json_object();
        member_set_text(change, "change", fingerprint);
        member_set_text(change, "note", decision ? decision->label : NULL);
        json_array_append_new(changes, change);
    }
    return changes;
}

/* Jansson makes nothing of a NaN, and then the member is left out. */
static json_t *evidence_describe(const PlanWinner *winner)
{
    json_t *evidence = json_object();
    member_set_text(evidence, "benchmark", winner->benchmark);
    member_set_text(evidence, "goal", winner->goal);
    json_object_set_new(evidence, "ratio", json_real(winner->ratio));
    json_object_set_new(evidence, "ratio_low", json_real(winner->ratio_low));
    json_object_set_new(evidence, "ratio_high", json_real(winner->ratio_high));
    return evidence;
}

static json_t *entry_new(const PlanWinner *winner, char **target)
{
    const char *held = strstr(variant_text(winner->variant), "," STEERING_HOLD);
    json_t *entry = json_object();
    member_set_text(entry, "method", winner->method);
    member_set_text(entry, "assembly", target[0]);
    member_set_text(entry, "il", target[1]);
    member_set_text(entry, "runtime", target[2]);
    member_set_text(entry, "jit", target[3]);
    json_object_set_new(entry, "changes", changes_describe(winner));
    member_set_text(entry, "hold", held ? held + strlen("," STEERING_HOLD) : NULL);
    json_object_set_new(entry, "proved", evidence_describe(winner));
    return entry;
}

static double entry_ratio(const json_t *entry)
{
    const json_t *ratio = json_object_get(json_object_get(entry, "proved"), "ratio");
    return ratio ? json_number_value(ratio) : INFINITY;
}

bool plan_add(Plan *plan, const PlanWinner *winner, GError **error)
{
    enum {
        TARGET_FIELDS = 4
    };
    g_auto(GStrv) target = g_strsplit(winner->target ? winner->target : "", ":", -1);
    if (g_strv_length(target) != TARGET_FIELDS)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "a plan cannot name %s, which has no assembly file", winner->method);

    json_t *entries = plan_entries(plan), *entry = entry_new(winner, target);
    size_t at = 0;
    while (at < json_array_size(entries) &&
           !plan_entries_collide(json_array_get(entries, at), entry))
        at++;
    if (at == json_array_size(entries))
        json_array_append(entries, entry);
    else if (entry_ratio(entry) < entry_ratio(json_array_get(entries, at)))
        json_array_set(entries, at, entry);
    json_decref(entry);
    return true;
}

char *plan_format(const Plan *plan)
{
    char *text = json_dumps(plan->document, JSON_INDENT(2) | JSON_REAL_PRECISION(RATIO_DIGITS));
    char *file = g_strconcat(text, "\n", NULL);
    free(text);
    return file;
}

static void entry_flatten(GString *text, const json_t *entry)
{
    const json_t *changes = json_object_get(entry, "changes");
    bool changes_cse = false;
    if (json_array_size(changes) == 0)
        return;
    g_string_append_printf(text, "/plan=%s:%s:%s:%s", member_text(entry, "assembly"),
                           member_text(entry, "il"), member_text(entry, "runtime"),
                           member_text(entry, "jit"));
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *change = member_text(json_array_get(changes, i), "change");
        changes_cse |= g_str_has_prefix(change, "cse:");
        g_string_append_printf(text, ",%s", change);
    }
    if (changes_cse && member_text(entry, "hold"))
        g_string_append_printf(text, "," STEERING_HOLD "%s", member_text(entry, "hold"));
}

char *plan_flatten(const Plan *plan)
{
    GString *text = g_string_new(STEERING_VERSION);
    for (size_t i = 0; i < plan_size(plan); i++)
        entry_flatten(text, json_array_get(plan_entries(plan), i));
    return g_string_free(text, false);
}
