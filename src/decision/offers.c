/* From what the agent saw of one compilation to the Decisions that it has on offer. */
#include "decision/steering.h"

#include "wire/steering.h"

#include <string.h>

enum {
    ACCESSOR_IL_SIZE = 8, /* a callee shorter than this is no more than a field access */
    CALL_WEIGHT = 100,    /* the JIT's weight for a block that runs once a call */
    LABEL_EXPRESSION_CHARACTERS = 70,
};

#define LOCAL_PREFIX "loc"

/* Guesses for Decision.impact. The costliest CSE of a method gets the whole of its figure. */
#define IMPACT_OF_CSE 0.5
#define IMPACT_OF_INLINE 0.8

typedef struct {
    const CompilationReport *report;
    CatalogModule *module;
    GPtrArray *offers;
} Offering;

static void decision_locate(Decision *decision, const Offering *offering)
{
    CatalogModule *module = offering->module;
    const GArray *points = module && decision->il_offset >= 0
                               ? catalog_sequence_points(module, offering->report->token)
                               : NULL;
    const SequencePoint *found = NULL;
    for (guint i = 0; points && i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        if (point->il_offset <= (uint32_t)decision->il_offset && !point->hidden)
            found = point;
    }
    const char *path = found ? catalog_source_path(module, found->document) : NULL;
    if (!path)
        return;
    const char *text = catalog_source_line(module, found->document, found->line);
    decision->file = g_utf8_make_valid(path, -1);
    decision->line = found->line;
    decision->source = text ? g_strstrip(g_strdup(text)) : NULL;
}

/* The agent writes a local as "locN", for want of the PDB. */
static char *locals_name(const CseReport *cse, const Offering *offering)
{
    const Pdb *pdb = offering->module ? catalog_pdb(offering->module) : NULL;
    GString *named = g_string_new(NULL);
    for (const char *word = cse->expression; *word;) {
        size_t length = MAX(strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"), 1);
        uint32_t slot;
        const char *name = NULL;
        if (pdb && g_str_has_prefix(word, LOCAL_PREFIX) && length > strlen(LOCAL_PREFIX) &&
            steering_number(word + strlen(LOCAL_PREFIX), 10, &slot) ==
                length - strlen(LOCAL_PREFIX))
            name = pdb_local_name(pdb, offering->report->token, (uint32_t)cse->il_offset, slot);
        g_string_append_len(named, name ? name : word, name ? -1 : (gssize)length);
        word += length;
    }
    return g_string_free(named, false);
}

static char *expression_readable(const CseReport *cse, const Offering *offering)
{
    g_autofree char *named = locals_name(cse, offering);
    g_autofree char *whole = g_utf8_make_valid(named, -1);
    if (g_utf8_strlen(whole, -1) <= LABEL_EXPRESSION_CHARACTERS)
        return g_steal_pointer(&whole);
    g_autofree char *start = g_utf8_substring(whole, 0, LABEL_EXPRESSION_CHARACTERS);
    return g_strconcat(start, "...", NULL);
}

static bool label_is_twin(const char *earlier, const GString *label)
{
    return g_str_has_prefix(earlier, label->str) &&
           (!earlier[label->len] || g_str_has_prefix(earlier + label->len, " #"));
}

static void cse_describe(Decision *decision, const CseReport *cse, const Offering *offering)
{
    g_autofree char *expression = expression_readable(cse, offering);
    GString *label = g_string_new(decision->by_default ? "refuse CSE of " : "force CSE of ");
    g_string_append(label, expression);
    if (decision->file) {
        g_autofree char *file = g_path_get_basename(decision->file);
        g_string_append_printf(label, " at %s:%u", file, decision->line);
    } else if (decision->il_offset >= 0) {
        g_string_append_printf(label, " at IL_%04x", decision->il_offset);
    }
    g_string_append(label, cse->in_inlinee ? " (inlined)" : "");

    /* Labels identify variants to their readers, so twins are numbered. */
    guint twins = 0;
    for (guint i = 0; i < offering->offers->len; i++)
        twins += label_is_twin(((Decision *)offering->offers->pdata[i])->label, label);
    if (twins > 0)
        g_string_append_printf(label, " #%u", twins + 1);
    g_free(decision->label);
    decision->label = g_string_free(label, false);
    if (!decision->by_default && !cse->in_inlinee)
        decision->hint = g_strdup_printf("compute %s once, into a local variable", expression);
}

static double cse_saving(const CseReport *cse)
{
    return cse->use_weight * cse->cost;
}

static Decision *cse_decision(const CseReport *cse, const Offering *offering)
{
    g_autofree char *fingerprint =
        g_strdup_printf("cse:%08x=%s", cse->id, cse->flags & CSE_PERFORMED ? "no" : "yes");
    Decision *decision = decision_new(DECISION_CSE, fingerprint, NULL);
    decision->il_offset = cse->il_offset;
    decision_locate(decision, offering);
    cse_describe(decision, cse, offering);
    decision_add_feature(decision, "defs", cse->defs);
    decision_add_feature(decision, "uses", cse->uses);
    decision_add_feature(decision, "def_weight", cse->def_weight / CALL_WEIGHT);
    decision_add_feature(decision, "use_weight", cse->use_weight / CALL_WEIGHT);
    decision_add_feature(decision, "cost", cse->cost);
    decision_add_feature(decision, "size", cse->size);
    decision_add_feature(decision, "in_inlinee", cse->in_inlinee);
    return decision;
}

static char *cses_left_undone(const CompilationReport *report)
{
    GString *ids = g_string_new(NULL);
    for (const CseReport *cse = report->cses; cse < report->cses + report->cse_count; cse++)
        if (!(cse->flags & (CSE_PERFORMED | CSE_CHANGED)))
            g_string_append_printf(ids, "%s%08x", ids->len ? STEERING_HOLD_SEPARATOR : "", cse->id);
    return g_string_free(ids, ids->len == 0);
}

static void cses_offer(const Offering *offering)
{
    const CseReport *cses = offering->report->cses, *end = cses + offering->report->cse_count;
    g_autofree char *undone = cses_left_undone(offering->report);
    double most = G_MINDOUBLE;
    for (const CseReport *cse = cses; cse < end; cse++)
        most = MAX(most, cse_saving(cse));

    int performed = 0;
    for (const CseReport *cse = cses; cse < end; cse++) {
        if (!(cse->flags & CSE_OFFERED) || cse->flags & CSE_CHANGED)
            continue;
        Decision *decision = cse_decision(cse, offering);
        decision->mask_bit = decision->by_default ? performed++ : -1;
        decision->impact = most < G_MAXDOUBLE ? IMPACT_OF_CSE * cse_saving(cse) / most : 0;
        decision->held = g_strdup(undone);
        g_ptr_array_add(offering->offers, decision);
    }
}

static guint inlined_count(const InlineReport *callee, const Inlinee *inlinees, size_t count)
{
    guint found = 0;
    for (const Inlinee *inlinee = inlinees; inlinee < inlinees + count; inlinee++)
        found += inlinee->function_id == callee->function ||
                 (inlinee->mvid && inlinee->token == callee->token &&
                  memcmp(inlinee->mvid, callee->mvid, MVID_SIZE) == 0);
    return found;
}

/* Authors who force an inline, and the framework's above all, usually measured it. */
static double inline_impact(const InlineReport *callee)
{
    return IMPACT_OF_INLINE * (callee->il_size < ACCESSOR_IL_SIZE ? 0.25 : 1) *
           (callee->aggressive ? 0.5 : 1) * (callee->same_module ? 1 : 0.6) *
           (callee->direct ? 1 : 0.8);
}

/* With its parameters only if they are needed to tell it from an overload. */
static char *callee_name(const CompilationReport *report, const InlineReport *callee)
{
    size_t length = strcspn(callee->name, "(");
    for (uint32_t i = 0; i < report->inline_count; i++) {
        const InlineReport *other = &report->inlines[i];
        if (steering_same_name(other->key, callee->key) && !g_str_equal(other->key, callee->key))
            length = strlen(callee->name);
    }
    return g_utf8_make_valid(callee->name, (gssize)length);
}

static Decision *inline_decision(const CompilationReport *report, const InlineReport *callee,
                                 const char *fingerprint, guint sites)
{
    g_autofree char *name = callee_name(report, callee);
    g_autofree char *label = g_strconcat("refuse to inline ", name, NULL);
    Decision *decision = decision_new(DECISION_INLINE, fingerprint, label);
    decision->impact = inline_impact(callee);
    decision->hint = g_strdup_printf(
        callee->same_module ? "[MethodImpl(MethodImplOptions.NoInlining)] on %s"
                            : "call %s through a [MethodImpl(MethodImplOptions.NoInlining)] method",
        name);
    decision_add_feature(decision, "il_size", callee->il_size);
    decision_add_feature(decision, "call_sites", sites);
    decision_add_feature(decision, "direct", callee->direct);
    decision_add_feature(decision, "aggressive", callee->aggressive);
    return decision;
}

static void inlines_offer(const Offering *offering, const Inlinee *inlinees, size_t count)
{
    const CompilationReport *report = offering->report;
    for (uint32_t i = 0; i < report->inline_count; i++) {
        const InlineReport *callee = &report->inlines[i];
        guint sites = inlinees ? inlined_count(callee, inlinees, count) : callee->calls;
        g_autofree char *fingerprint = g_strdup_printf("inline:%s=no", callee->key);
        if (sites > 0 && !callee->refused && !decision_list_find(offering->offers, fingerprint))
            g_ptr_array_add(offering->offers, inline_decision(report, callee, fingerprint, sites));
    }
}

static void settings_offer(const Offering *offering, const JitIdentity *jit)
{
    for (guint i = 0; i < jit->settings->len; i++) {
        const Decision *decision = jit->settings->pdata[i];
        g_autofree char *subject =
            g_strndup(decision->fingerprint, strcspn(decision->fingerprint, "=") + 1);
        if (!strstr(offering->report->variant, subject))
            g_ptr_array_add(offering->offers, decision_copy(decision));
    }
}

GPtrArray *compilation_offers(const Compilation *compilation, const Inlinee *inlinees,
                              size_t inlinee_count, CatalogModule *module)
{
    CompilationReport report;
    Offering offering = {&report, module, decision_list_new()};
    gsize size;
    const void *bytes = g_bytes_get_data(compilation->report, &size);
    if (compilation_report_decode(cursor_make(bytes, size), &report)) {
        cses_offer(&offering);
        inlines_offer(&offering, inlinees, inlinee_count);
        settings_offer(&offering, compilation->jit);
    }
    compilation_report_clear(&report);
    return offering.offers;
}
