/* Decisions as plain data, and their stored form. */
#include "decision/decision.h"

#include "store/fields.h"

#include <math.h>
#include <string.h>

#define EXPERIMENTAL "experimental: "

#define KIND_DECLARATION(constant, name, subject, value) extern const Kind name##_kind;
#define KIND_ADDRESS(constant, name, subject, value) &name##_kind,
DECISION_KINDS(KIND_DECLARATION)

const Kind *decision_kind(DecisionKind kind)
{
    static const Kind *const KINDS[] = {DECISION_KINDS(KIND_ADDRESS)};
    return KINDS[kind];
}

bool change_is_safe(const char *fingerprint)
{
    DecisionKind kind = decision_kind_of(fingerprint);
    g_auto(GStrv) parts = g_strsplit_set(fingerprint, ":=", 3);
    return kind < DECISION_KIND_COUNT && g_strv_length(parts) == 3 &&
           (!decision_kind(kind)->is_safe || decision_kind(kind)->is_safe(parts[1], parts[2]));
}

Decision *decision_new(const char *fingerprint, const char *label)
{
    bool safe = change_is_safe(fingerprint);
    DecisionKind kind = decision_kind_of(fingerprint);
    Decision *decision = g_new(Decision, 1);
    *decision = (Decision){
        .kind = kind,
        .stage = decision_kind(kind)->stage,
        .fingerprint = g_strdup(fingerprint),
        .trust = safe ? TRUST_SAFE : TRUST_EXPERIMENTAL,
        .label = safe || g_str_has_prefix(label, EXPERIMENTAL)
                     ? g_strdup(label)
                     : g_strconcat(EXPERIMENTAL, label, NULL),
        .by_default = g_str_has_suffix(fingerprint, "=no"),
        .mask_bit = -1,
        .features = g_array_new(false, false, sizeof(DecisionFeature)),
        .il_offset = -1,
    };
    return decision;
}

Decision *decision_copy(const Decision *decision)
{
    Decision *copy = g_memdup2(decision, sizeof *decision);
    copy->fingerprint = g_strdup(decision->fingerprint);
    copy->label = g_strdup(decision->label);
    copy->features = g_array_copy(decision->features);
    copy->file = g_strdup(decision->file);
    copy->source = g_strdup(decision->source);
    copy->hint = g_strdup(decision->hint);
    copy->remedy = remedy_copy(decision->remedy);
    copy->held = g_strdup(decision->held);
    return copy;
}

void decision_free(Decision *decision)
{
    if (!decision)
        return;
    g_free(decision->fingerprint);
    g_free(decision->label);
    g_array_unref(decision->features);
    g_free(decision->file);
    g_free(decision->source);
    g_free(decision->hint);
    remedy_free(decision->remedy);
    g_free(decision->held);
    g_free(decision);
}

GPtrArray *decision_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)decision_free);
}

Decision *decision_list_find(const GPtrArray *decisions, const char *fingerprint)
{
    for (guint i = 0; i < decisions->len; i++) {
        Decision *decision = decisions->pdata[i];
        if (g_str_equal(decision->fingerprint, fingerprint))
            return decision;
    }
    return NULL;
}

void decision_add_feature(Decision *decision, const char *name, double value)
{
    DecisionFeature feature = {g_intern_string(name), value};
    g_array_append_val(decision->features, feature);
}

double decision_feature(const Decision *decision, const char *name)
{
    for (guint i = 0; i < decision->features->len; i++) {
        const DecisionFeature *feature = &g_array_index(decision->features, DecisionFeature, i);
        if (g_str_equal(feature->name, name))
            return feature->value;
    }
    return NAN;
}

bool decision_excludes(const Decision *a, const Decision *b)
{
    size_t subject = strcspn(a->fingerprint, "=");
    return strncmp(a->fingerprint, b->fingerprint, subject + 1) == 0 &&
           !g_str_equal(a->fingerprint, b->fingerprint);
}

/* What follows its fingerprint and its label. */
static void decision_lay_out(Fields *fields, Decision *decision)
{
    bool experimental = !fields->reading && decision->trust == TRUST_EXPERIMENTAL;
    FIELD(fields, "experimental", experimental);
    if (decision->trust != TRUST_SAFE && !experimental)
        decision->trust = TRUST_WITHDRAWN;
    FIELD(fields, "by_default", decision->by_default);
    FIELD(fields, "mask_bit", decision->mask_bit);
    FIELD(fields, "impact", decision->impact);
    FIELD(fields, "il_offset", decision->il_offset);
    FIELD(fields, "file", decision->file);
    FIELD(fields, "line", decision->line);
    FIELD(fields, "source", decision->source);
    FIELD(fields, "hint", decision->hint);
    field_remedy(fields, "remedy", &decision->remedy);
    FIELD(fields, "held", decision->held);
}

json_t *decision_to_json(const Decision *decision)
{
    json_t *features = json_object();
    for (guint i = 0; i < decision->features->len; i++) {
        const DecisionFeature *feature = &g_array_index(decision->features, DecisionFeature, i);
        json_object_set_new(features, feature->name, json_real(feature->value));
    }
    Fields fields = {json_pack("{ss ss ss so}", "kind", decision_kind_name(decision->kind),
                               "fingerprint", decision->fingerprint, "label", decision->label,
                               "features", features)};
    decision_lay_out(&fields, (Decision *)decision);
    return fields.object;
}

Decision *decision_from_json(const json_t *json)
{
    const char *fingerprint, *label;
    json_t *features;
    Fields fields = {(json_t *)json, true};
    if (json_unpack(fields.object, "{ss ss so}", "fingerprint", &fingerprint, "label", &label,
                    "features", &features) != 0 ||
        decision_kind_of(fingerprint) == DECISION_KIND_COUNT)
        return NULL;
    g_autoptr(Decision) decision = decision_new(fingerprint, label);
    decision_lay_out(&fields, decision);
    for (void *it = json_object_iter(features); it; it = json_object_iter_next(features, it))
        decision_add_feature(decision, json_object_iter_key(it),
                             json_number_value(json_object_iter_value(it)));
    return fields.failed ? NULL : g_steal_pointer(&decision);
}
