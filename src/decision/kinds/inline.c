/* Refusing to inline a callee. */
#include "decision/steering.h"

#include <string.h>

enum {
    ACCESSOR_IL_SIZE = 8 /* a callee shorter than this is no more than a field access */
};

#define IMPACT_OF_INLINE 0.8

static guint inlined_count(const InlineReport *callee, const Offering *offering)
{
    guint found = 0;
    for (size_t i = 0; i < offering->inlinee_count; i++) {
        const Inlinee *inlinee = &offering->inlinees[i];
        found += inlinee->function_id == callee->function ||
                 (inlinee->mvid && inlinee->token == callee->token &&
                  memcmp(inlinee->mvid, callee->mvid, MVID_SIZE) == 0);
    }
    return offering->inlinees ? found : callee->calls;
}

/* Authors who force an inline, and the framework's above all, usually measured it. */
static double inline_impact(const InlineReport *callee)
{
    return IMPACT_OF_INLINE * (callee->il_size < ACCESSOR_IL_SIZE ? 0.25 : 1) *
           (callee->aggressive ? 0.5 : 1) * (callee->same_module ? 1 : 0.6) *
           (callee->direct ? 1 : 0.8);
}

/* With its parameters only if they are needed to tell it from an overload. */
static char *callee_name(Cursor all, const InlineReport *callee)
{
    size_t length = strcspn(callee->name, "(");
    for (InlineReport other = {0};
         inline_report_lay_out(&(Codec){.in = &all}, &other), !all.failed;)
        if (steering_same_name(other.key, callee->key) && !g_str_equal(other.key, callee->key))
            length = strlen(callee->name);
    return g_utf8_make_valid(callee->name, (gssize)length);
}

static Decision *inline_decision(Cursor all, const InlineReport *callee, const char *fingerprint,
                                 guint sites)
{
    g_autofree char *name = callee_name(all, callee);
    g_autofree char *label = g_strconcat("refuse to inline ", name, NULL);
    Decision *decision = decision_new(fingerprint, label);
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

static void inlines_offer(const Offering *offering, Cursor all)
{
    Cursor seen = all;
    for (InlineReport callee = {0};
         inline_report_lay_out(&(Codec){.in = &seen}, &callee), !seen.failed;) {
        guint sites = inlined_count(&callee, offering);
        g_autofree char *fingerprint = g_strdup_printf("inline:%s=no", callee.key);
        if (sites > 0 && !callee.refused && !decision_list_find(offering->offers, fingerprint))
            g_ptr_array_add(offering->offers, inline_decision(all, &callee, fingerprint, sites));
    }
}

const Kind inline_kind = {"inlines", STAGE_SHAPE, {"inline", 1 << 2}, .offer = inlines_offer};
