#include "explore/leads/leads.h"

#include "explain/explain.h"
#include "lab/preparation.h"

#include <string.h>

/* A method that has less of a finding's cost is not worth varying for it. */
static const double LEAST_PART = 0.1;

typedef enum {
    ANYWHERE,
    AT_THE_LINE,
    OF_THE_CALLEE
} Reach;

static const struct {
    const char *kind, *fingerprint;
    Reach reach;
} POINTERS[] = {
    {"not-inlined", "inline:*=yes", OF_THE_CALLEE},
    {"shared-generic", "inline:*=yes", OF_THE_CALLEE},
    {"indirect-call", "guard:*", AT_THE_LINE},
    {"indirect-call", "recompile:when=profiled", ANYWHERE},
    {"stale-guard", "guard:*", AT_THE_LINE},
    {"untiered", "recompile:*", ANYWHERE},
    {"division", "recompile:when=later", ANYWHERE},
    {"branch", "select:*", AT_THE_LINE},
    {"branch", "inline:*=no", OF_THE_CALLEE},
    {"allocation", "knob:JitObjectStackAllocationSize=*", ANYWHERE},
    {"spill", "cse:*=no", AT_THE_LINE},
};

static void lead_clear(void *data)
{
    g_free(((Lead *)data)->method);
    g_free(((Lead *)data)->callee);
}

Leads *leads_new(bool only)
{
    Leads *leads = g_new(Leads, 1);
    *leads = (Leads){g_array_new(false, false, sizeof(Lead)), only};
    g_array_set_clear_func(leads->items, lead_clear);
    return leads;
}

void leads_free(Leads *leads)
{
    if (leads)
        g_array_unref(leads->items);
    g_free(leads);
}

/* Of any instantiation, since one rule steers them all. */
static char *method_identity(const Method *method)
{
    HotMethod hot = {.token = method->token, .instantiation = ""};
    memcpy(hot.mvid, method->module->mvid, MVID_SIZE);
    return hot_method_identity(&hot);
}

static void lead_add(Leads *leads, const Finding *finding, const Method *varied)
{
    if (!varied || !varied->module || !varied->token)
        return;
    g_autofree char *method = method_identity(varied);
    for (guint i = 0; i < leads->items->len; i++)
        if (leads_at(leads, i)->finding == finding &&
            g_str_equal(leads_at(leads, i)->method, method))
            return;
    bool inlined = finding->method && finding->method != varied;
    const Method *callee = finding->subject ? finding->subject : inlined ? finding->method : NULL;
    Lead lead = {finding,
                 g_intern_string(finding->kind),
                 finding->share,
                 g_steal_pointer(&method),
                 callee ? g_strdup(callee->name) : NULL,
                 inlined ? 0 : finding->line};
    g_array_append_val(leads->items, lead);
}

static bool kind_points(const char *kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(POINTERS); i++)
        if (g_str_equal(POINTERS[i].kind, kind))
            return true;
    return false;
}

void leads_take(Leads *leads, const Explanation *explanation, bool all)
{
    g_array_set_size(leads->items, 0);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        if (!(all || finding->matters) || !kind_points(finding->kind))
            continue;
        for (guint j = 0; j < finding->spots->len; j++) {
            const FindingSpot *spot = &g_array_index(finding->spots, FindingSpot, j);
            if (j == 0 || spot->share >= LEAST_PART * finding->share)
                lead_add(leads, finding, spot->code->method);
        }
        if (g_str_equal(finding->kind, "untiered"))
            lead_add(leads, finding, finding->subject);
    }
}

void leads_find(const Profile *profile, const SampleFilter *filter, Catalog *catalog, void *leads)
{
    g_autoptr(Explanation) explanation =
        explain_profile(profile, catalog, &(ExplainOptions){*filter});
    leads_take(leads, explanation, false);
}

bool leads_admit(const Method *method, void *leads)
{
    g_autofree char *identity = method_identity(method);
    for (guint i = 0; i < ((const Leads *)leads)->items->len; i++)
        if (g_str_equal(leads_at(leads, i)->method, identity))
            return true;
    return false;
}

char *method_bare_name(const char *name)
{
    GString *bare = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at && (depth > 0 || *at != '('); at++) {
        depth += *at == '<' && (depth > 0 || (at > name && !strchr(".+<", at[-1])));
        if (depth == 0)
            g_string_append_c(bare, *at);
        depth -= *at == '>' && depth > 0;
    }
    return g_string_free(bare, false);
}

static bool reaches(const Lead *lead, Reach reach, const Decision *decision)
{
    if (reach != OF_THE_CALLEE)
        return reach == ANYWHERE || !lead->line || !decision->line || lead->line == decision->line;
    if (!lead->callee || !decision->remedy || !decision->remedy->method)
        return false;
    g_autofree char *found = method_bare_name(lead->callee),
                    *offered = method_bare_name(decision->remedy->method);
    return g_str_equal(found, offered);
}

bool lead_points_at(const Lead *lead, const char *identity, const Decision *decision)
{
    for (size_t i = 0; i < G_N_ELEMENTS(POINTERS) && g_str_has_prefix(identity, lead->method); i++)
        if (g_str_equal(POINTERS[i].kind, lead->kind) &&
            g_pattern_match_simple(POINTERS[i].fingerprint, decision->fingerprint) &&
            reaches(lead, POINTERS[i].reach, decision))
            return true;
    return false;
}

void leads_mark(const Leads *leads, const char *identity, GPtrArray *offers)
{
    for (guint at = offers->len; at-- > 0;) {
        double share = 0;
        for (guint i = 0; i < leads->items->len; i++)
            if (lead_points_at(leads_at(leads, i), identity, offers->pdata[at]))
                share += leads_at(leads, i)->share;
        if (share > 0)
            decision_add_feature(offers->pdata[at], FEATURE_FINDING, share);
        else if (leads->only)
            g_ptr_array_remove_index(offers, at);
    }
}

static gint text_compare(gconstpointer a, gconstpointer b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *leads_text(const Leads *leads)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < leads->items->len; i++) {
        const Lead *lead = leads_at(leads, i);
        g_ptr_array_add(lines, g_strdup_printf("%s %s %u %s", lead->kind, lead->method, lead->line,
                                               lead->callee ? lead->callee : ""));
    }
    g_ptr_array_sort(lines, text_compare);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}
