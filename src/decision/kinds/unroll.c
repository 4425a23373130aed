/* Unrolling loops of known length that the JIT finds too long. */
#include "decision/steering.h"

/* Each takes in the loops of those before it, and of two that give one code the first is met first.
 */
static const struct {
    guint rounds;
    double impact;
} LIMITS[] = {{16, 0.85}, {100, 0.7}};

static void unrolls_offer(const Offering *offering, Cursor seen)
{
    for (size_t i = 0; cursor_remaining(&seen) > 0 && i < G_N_ELEMENTS(LIMITS); i++) {
        g_autofree char *fingerprint = g_strdup_printf("unroll:rounds=%u", LIMITS[i].rounds);
        g_autofree char *label =
            g_strdup_printf("unroll loops of a fixed length up to %u", LIMITS[i].rounds);
        Decision *decision = decision_new(fingerprint, label);
        decision->impact = LIMITS[i].impact;
        decision->hint = g_strdup("write the loop out, or use a Span method that does its work");
        decision_add_feature(decision, "rounds", LIMITS[i].rounds);
        g_ptr_array_add(offering->offers, decision);
    }
}

const Kind unroll_kind = {"unrolling", STAGE_SHAPE, .adding = {"unroll", 1 << 7},
                          .offer = unrolls_offer};
