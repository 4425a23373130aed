/* Refusing to inline a callee, or forcing one that the JIT declined. */
#include "decision/steering.h"

#include <string.h>

enum {
    ACCESSOR_IL_SIZE = 8, /* a callee shorter than this is no more than a field access */
    LONG_IL_SIZE = 600,   /* beside so much work, a call costs little */
};

#define IMPACT_OF_INLINE 0.8
#define IMPACT_OF_FORCING 0.9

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

/* Most callees were declined for being cold, and those never got a profile. */
static double forcing_impact(const InlineReport *callee, bool any_profiled)
{
    return IMPACT_OF_FORCING * (callee->profiled || !any_profiled ? 1 : 0.3) *
           (callee->il_size > LONG_IL_SIZE ? 0.7 : 1) * (callee->direct ? 1 : 0.8) *
           (strstr(callee->key, "Throw") ? 0.1 : 1);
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

static void remedy_add(Decision *decision, const InlineReport *callee, const char *name,
                       bool forces)
{
    if (callee->same_module)
        decision->hint = g_strdup_printf("[MethodImpl(MethodImplOptions.%s)] on %s",
                                         forces ? "AggressiveInlining" : "NoInlining", name);
    else if (!forces)
        decision->hint = g_strdup_printf(
            "call %s through a [MethodImpl(MethodImplOptions.NoInlining)] method", name);
    guint add = forces ? IMPLEMENTATION_AGGRESSIVE_INLINING : IMPLEMENTATION_NO_INLINING;
    decision->remedy = remedy_of_options(callee->mvid, callee->token, add,
                                         forces ? 0 : IMPLEMENTATION_AGGRESSIVE_INLINING);
    decision->remedy->method = g_strdup(name);
}

/* Instantiations of a callee each have a record, and the first one's offer covers them all. */
static Decision *inline_add(const Offering *offering, Cursor all, const InlineReport *callee,
                            bool forces)
{
    g_autofree char *fingerprint =
        g_strdup_printf("inline:%s=%s", callee->key, forces ? "yes" : "no");
    if (decision_list_find(offering->offers, fingerprint))
        return NULL;
    g_autofree char *name = callee_name(all, callee);
    bool deepens = forces && callee->function == offering->report->function;
    g_autofree char *label = g_strconcat(deepens  ? "inline deeper the recursion of "
                                         : forces ? "force inlining of "
                                                  : "refuse to inline ",
                                         name, NULL);
    Decision *decision = decision_new(fingerprint, label);
    if (deepens)
        decision->hint = g_strdup_printf(
            "have %s call a copy of itself that is marked AggressiveInlining and calls it back",
            name);
    else
        remedy_add(decision, callee, name, forces);
    decision_add_feature(decision, "il_size", callee->il_size);
    decision_add_feature(decision, "call_sites", inlined_count(callee, offering));
    decision_add_feature(decision, "direct", callee->direct);
    decision_add_feature(decision, "aggressive", callee->aggressive);
    g_ptr_array_add(offering->offers, decision);
    return decision;
}

static void inlines_offer(const Offering *offering, Cursor all)
{
    bool any_profiled = false;
    InlineReport callee = {0};
    for (Cursor seen = all; inline_report_lay_out(&(Codec){.in = &seen}, &callee), !seen.failed;)
        any_profiled |= callee.profiled;
    for (Cursor seen = all; inline_report_lay_out(&(Codec){.in = &seen}, &callee), !seen.failed;) {
        Decision *decision;
        if (callee.refused || callee.forced)
            continue;
        if (inlined_count(&callee, offering) > 0 &&
            (decision = inline_add(offering, all, &callee, false)))
            decision->impact = inline_impact(&callee);
        if (callee.declined &&
            (!callee.aggressive || callee.function == offering->report->function) &&
            (decision = inline_add(offering, all, &callee, true)))
            decision->impact = forcing_impact(&callee, any_profiled);
    }
}

const Kind inline_kind = {
    "inlines", STAGE_SHAPE, {"inline", 1 << 2}, {"inline", 1 << 2}, inlines_offer};
