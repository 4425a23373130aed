/* Refusing a common subexpression that the JIT would share, or forcing one that it would not. */
#include "decision/steering.h"

#include <string.h>

enum {
    CALL_WEIGHT = 100, /* the JIT's weight for a block that runs once a call */
    LABEL_EXPRESSION_CHARACTERS = 70,
};

#define LOCAL_PREFIX "loc"
#define IMPACT_OF_CSE 0.5 /* for the costliest of a method */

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

static void cse_describe(Decision *decision, const CseReport *cse, const Offering *offering)
{
    g_autofree char *expression = expression_readable(cse, offering);
    g_autofree char *what =
        g_strconcat(decision->by_default ? "refuse" : "force", " CSE of ", expression, NULL);
    offering_label(offering, decision, what, cse->in_inlinee);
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
    Decision *decision = decision_new(fingerprint, NULL);
    decision->il_offset = cse->il_offset;
    offering_locate(offering, decision, offering->report->token, cse->il_offset);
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

static char *cses_left_undone(const CseReport *cses, const CseReport *end)
{
    GString *ids = g_string_new(NULL);
    for (const CseReport *cse = cses; cse < end; cse++)
        if (!(cse->flags & (CSE_PERFORMED | CSE_CHANGED)))
            g_string_append_printf(ids, "%s%08x", ids->len ? STEERING_HOLD_SEPARATOR : "", cse->id);
    return g_string_free(ids, ids->len == 0);
}

static void cses_offer(const Offering *offering, Cursor seen)
{
    CseReport cses[STEERING_MAX_CSES] = {0}, *end = cses;
    while (end < cses + STEERING_MAX_CSES &&
           (cse_report_lay_out(&(Codec){.in = &seen}, end), !seen.failed))
        end++;
    g_autofree char *undone = cses_left_undone(cses, end);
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

const Kind cse_kind = {"CSEs", STAGE_CSE, {"cse", 1 << 0}, {"force", 1 << 1}, cses_offer};
