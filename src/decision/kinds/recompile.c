/* Compiling a method again that skipped the tiers, or having one skip them that runs as OSR code.
 */
#include "decision/steering.h"

#define IMPACT_OF_LATER 0.95 /* higher, so that the simpler of two equals is met first */
#define IMPACT_OF_PROFILED 0.9
#define IMPACT_OF_FIRST 0.9

static void recompile_add(const Offering *offering, const RecompileReport *method,
                          const char *fingerprint, const char *label, double impact)
{
    Decision *decision = decision_new(fingerprint, label);
    decision->impact = impact;
    decision->hint = g_strdup(
        method->aggressive ? "remove MethodImplOptions.AggressiveOptimization from the method"
        : method->tiered   ? "move the method's loop into a method of its own, away from any "
                             "stackalloc or exception handler"
                           : "turn TieredCompilation on");
    if (method->aggressive)
        decision->remedy = remedy_of_options(NULL, 0, 0, IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION);
    else if (!method->tiered)
        decision->remedy = remedy_of_property("TieredCompilation", "true");
    decision_add_feature(decision, "aggressive", method->aggressive);
    g_ptr_array_add(offering->offers, decision);
}

static void skipping_add(const Offering *offering)
{
    Decision *decision =
        decision_new("recompile:when=first", "optimise it at its first call, without OSR");
    decision->impact = IMPACT_OF_FIRST;
    decision->hint =
        g_strdup("[MethodImpl(MethodImplOptions.AggressiveOptimization)] on the method");
    decision->remedy = remedy_of_options(NULL, 0, IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION, 0);
    g_ptr_array_add(offering->offers, decision);
}

static void recompiles_offer(const Offering *offering, Cursor seen)
{
    RecompileReport method = {0};
    recompile_report_lay_out(&(Codec){.in = &seen}, &method);
    if (seen.failed)
        return;
    if (method.is_osr) {
        skipping_add(offering);
        return;
    }
    recompile_add(offering, &method, "recompile:when=later",
                  "compile it again once its statics have values", IMPACT_OF_LATER);
    recompile_add(offering, &method, "recompile:when=profiled", "compile it again with a profile",
                  IMPACT_OF_PROFILED);
}

const Kind recompile_kind = {"recompilation", STAGE_SHAPE, .adding = {"recompile", 1 << 6},
                             .offer = recompiles_offer};
