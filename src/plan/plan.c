/* A plan in memory is its JSON document, always a valid one: parse.c checks what it reads. */
#include "plan/plan.h"

#include "host/error.h"
#include "host/secrets.h"
#include "wire/settings.h"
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
    plan->present = json_object();
    return plan;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    json_decref(plan->document);
    json_decref(plan->present);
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

static bool members_equal(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* But for the hash of the IL. */
static bool entries_name_alike(const json_t *a, const json_t *b)
{
    return steering_same_assembly(member_text(a, "assembly"), member_text(b, "assembly")) &&
           steering_same_name(member_text(a, "il"), member_text(b, "il")) &&
           members_equal(a, b, "runtime") && members_equal(a, b, "jit");
}

bool plan_entries_collide(const json_t *a, const json_t *b)
{
    return entries_name_alike(a, b) && members_equal(a, b, "il");
}

/* The number of entries if there is none. */
static size_t plan_find(const Plan *plan, const json_t *entry)
{
    size_t at = 0;
    while (at < plan_size(plan) &&
           !plan_entries_collide(json_array_get(plan_entries(plan), at), entry))
        at++;
    return at;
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

/* NULL for a method that a plan cannot name. */
static json_t *entry_new(const PlanWinner *winner)
{
    g_auto(GStrv) target = g_strsplit(winner->target ? winner->target : "", ":", -1);
    if (g_strv_length(target) < TARGET_FIELDS)
        return NULL;
    const char *held = strstr(variant_text(winner->variant), "," STEERING_HOLD);
    json_t *entry = json_object();
    member_set_text(entry, "method", winner->method);
    member_set_text(entry, "assembly", target[TARGET_ASSEMBLY]);
    member_set_text(entry, "il", target[TARGET_KEY]);
    member_set_text(entry, "runtime", target[TARGET_RUNTIME]);
    member_set_text(entry, "jit", target[TARGET_JIT]);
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
    json_auto_t *entry = entry_new(winner);
    if (!entry)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "a plan cannot name %s, which has no assembly file", winner->method);
    json_t *entries = plan_entries(plan);
    size_t at = plan_find(plan, entry);
    if (at == plan_size(plan))
        json_array_append(entries, entry);
    else if (entry_ratio(entry) < entry_ratio(json_array_get(entries, at)))
        json_array_set(entries, at, entry);
    return true;
}

/* NULL past the last. */
static const char *entry_change(const json_t *entry, size_t index)
{
    return member_text(json_array_get(json_object_get(entry, "changes"), index), "change");
}

bool plan_changes_alike(const char *a, const char *b)
{
    return steering_same_name(a, b) && g_strcmp0(strchr(a, '='), strchr(b, '=')) == 0;
}

static bool changes_lie_within(const json_t *a, const json_t *b)
{
    for (size_t i = 0; entry_change(a, i); i++) {
        size_t j = 0;
        while (entry_change(b, j) && !plan_changes_alike(entry_change(a, i), entry_change(b, j)))
            j++;
        if (!entry_change(b, j))
            return false;
    }
    return true;
}

static bool changes_equal(const json_t *a, const json_t *b)
{
    return changes_lie_within(a, b) && changes_lie_within(b, a);
}

static const char *entry_proof(const json_t *entry, const char *key)
{
    return member_text(json_object_get(entry, "proved"), key);
}

/* An entry that does not say agrees with any. */
static bool proofs_agree(const json_t *a, const json_t *b, const char *key)
{
    return !entry_proof(a, key) || !entry_proof(b, key) ||
           g_str_equal(entry_proof(a, key), entry_proof(b, key));
}

static char *entry_name(const json_t *entry)
{
    return g_strndup(member_text(entry, "il"), strcspn(member_text(entry, "il"), "@"));
}

bool plan_drop(Plan *plan, const PlanWinner *loser)
{
    json_auto_t *entry = entry_new(loser);
    size_t at = entry ? plan_find(plan, entry) : plan_size(plan);
    const json_t *found = json_array_get(plan_entries(plan), at);
    return found && changes_equal(found, entry) && proofs_agree(found, entry, "benchmark") &&
           proofs_agree(found, entry, "goal") && json_array_remove(plan_entries(plan), at) == 0;
}

static void listed_clear(void *data)
{
    g_ptr_array_unref(((PlanEntry *)data)->changes);
}

GArray *plan_list(const Plan *plan)
{
    GArray *list = g_array_new(false, false, sizeof(PlanEntry));
    g_array_set_clear_func(list, listed_clear);
    for (size_t at = 0; at < plan_size(plan); at++) {
        const json_t *entry = json_array_get(plan_entries(plan), at);
        if (!entry_change(entry, 0))
            continue;
        PlanEntry listed = {member_text(entry, "method"),
                            member_text(entry, "assembly"),
                            member_text(entry, "il"),
                            member_text(entry, "jit"),
                            g_ptr_array_new(),
                            entry_ratio(entry)};
        for (size_t i = 0; entry_change(entry, i); i++)
            g_ptr_array_add(listed.changes, (char *)entry_change(entry, i));
        g_array_append_val(list, listed);
    }
    return list;
}

bool plan_has(const Plan *plan, const PlanWinner *winner)
{
    json_auto_t *entry = entry_new(winner);
    const json_t *found = entry ? json_array_get(plan_entries(plan), plan_find(plan, entry)) : NULL;
    return found && json_equal(found, entry);
}

void plan_renew_keys(Plan *plan, const char *target)
{
    g_auto(GStrv) fields = g_strsplit(target ? target : "", ":", -1);
    if (g_strv_length(fields) > TARGET_KEY)
        json_object_set_new_nocheck(plan->present, fields[TARGET_KEY], json_true());
    for (size_t at = 0; g_strv_length(fields) > TARGET_FIELDS && at < plan_size(plan); at++) {
        json_t *entry = json_array_get(plan_entries(plan), at);
        if (!steering_same_assembly(member_text(entry, "assembly"), fields[TARGET_ASSEMBLY]) ||
            !g_str_equal(member_text(entry, "il"), fields[TARGET_FIELDS]))
            continue;
        json_auto_t *renewed = json_copy(entry);
        member_set_text(renewed, "il", fields[TARGET_KEY]);
        if (plan_find(plan, renewed) == plan_size(plan))
            json_array_set(plan_entries(plan), at, renewed);
    }
}

void plan_hide_secrets(Plan *plan)
{
    g_autoptr(Secrets) secrets = secrets_new();
    for (size_t at = 0; at < plan_size(plan); at++) {
        json_t *entry = json_array_get(plan_entries(plan), at);
        g_autofree char *name = entry_name(entry);
        secrets_disclose(secrets, name);
        g_autofree char *masked = secrets_mask_command(secrets, entry_proof(entry, "benchmark"));
        member_set_text(json_object_get(entry, "proved"), "benchmark", masked);
    }
}

void plan_drop_unsafe(Plan *plan, const char *verb, Doubts *notes)
{
    for (size_t at = 0; at < plan_size(plan); at++) {
        const json_t *entry = json_array_get(plan_entries(plan), at);
        g_autofree char *name = entry_name(entry);
        size_t i = 0;
        while (entry_change(entry, i) && change_is_safe(entry_change(entry, i)))
            i++;
        if (!entry_change(entry, 0))
            doubts_add(notes, "plan-entry-empty", "the plan's entry for %s has no changes.", name);
        if (!entry_change(entry, i))
            continue;
        doubts_add(notes, "plan-entry-unsafe",
                   "%s the plan's entry for %s: %s " SETTING_IS_UNSAFE
                   ". It gets the default code; explore again with --fresh to renew the plan.",
                   verb, name, strchr(entry_change(entry, i), ':') + 1);
        json_array_remove(plan_entries(plan), at--);
    }
}

/* Overloads share a name, so only the same benchmark shows that an entry is for the method's former
 * IL. It would be skipped with a warning for ever. */
static void plan_drop_outdated(Plan *plan, const Plan *winners, const json_t *winner, Doubts *notes)
{
    for (size_t at = plan_size(plan); at-- > 0;) {
        const json_t *entry = json_array_get(plan_entries(plan), at);
        if (!entries_name_alike(entry, winner) || plan_find(winners, entry) < plan_size(winners) ||
            json_object_get(plan->present, member_text(entry, "il")) ||
            !members_equal(json_object_get(entry, "proved"), json_object_get(winner, "proved"),
                           "benchmark"))
            continue;
        g_autofree char *name = entry_name(entry);
        doubts_add(notes, "plan-entry-outdated",
                   "replaced the plan's entry for %s, whose IL has changed.", name);
        json_array_remove(plan_entries(plan), at);
    }
}

void plan_merge(Plan *plan, const Plan *winners, Doubts *notes)
{
    for (size_t i = 0; i < plan_size(winners); i++) {
        json_t *winner = json_array_get(plan_entries(winners), i);
        plan_drop_outdated(plan, winners, winner, notes);
        json_t *entry = json_array_get(plan_entries(plan), plan_find(plan, winner));
        g_autofree char *name = entry_name(winner);
        if (!entry) {
            json_array_append(plan_entries(plan), winner);
        } else if (!entry_change(entry, 0) || changes_equal(entry, winner) ||
                   (proofs_agree(entry, winner, "goal") &&
                    entry_ratio(winner) < entry_ratio(entry))) {
            json_object_del(entry, "hold");
            json_object_update(entry, winner); /* which keeps the user's note */
        } else {
            doubts_add(notes, "plan-entry-kept",
                       "kept the plan's entry for %s, which %s. Delete it to take the new winner.",
                       name,
                       proofs_agree(entry, winner, "goal") ? "gained more" : "is for another goal");
        }
    }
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
    bool changes_cse = false;
    if (!entry_change(entry, 0))
        return;
    g_string_append_printf(text, "/plan=%s:%s:%s:%s", member_text(entry, "assembly"),
                           member_text(entry, "il"), member_text(entry, "runtime"),
                           member_text(entry, "jit"));
    for (size_t i = 0; entry_change(entry, i); i++) {
        changes_cse |= decision_kind_of(entry_change(entry, i)) == DECISION_CSE;
        g_string_append_printf(text, ",%s", entry_change(entry, i));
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
