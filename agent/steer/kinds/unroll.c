/* Unrolling longer loops of known length, by raising the limits of a copy of the JIT.
 *
 * Released JITs unroll two things wrongly: a loop that steps by a checked subtraction
 * (dotnet/runtime #133583), and one around a switch (#132370). Where the method or an inlinee has
 * either instruction, the limits stay as they are. */
#include "steer/kinds/unroll.h"

#include "agent.h"
#include "jit/unroller.h"
#include "steer/copies.h"

typedef struct {
    IlTraits traits;
    bool raised;
} UnrollState;

static Unroller unroller;

static void limits_restore(Compile *compile)
{
    UnrollState *state = compile->states[DECISION_UNROLL];
    if (state->raised && !unroller_set(copy_image(compile->copy), &steer.image, &unroller, 0))
        copy_spoil(compile);
    state->raised = false;
}

static bool traits_allow_unrolling(IlTraits traits)
{
    return !(traits & (IL_HAS_SWITCH | IL_HAS_CHECKED_SUBTRACTION));
}

void unroll_hear_inlinee(Compile *compile, IlTraits traits)
{
    UnrollState *state = compile->states[DECISION_UNROLL];
    state->traits |= traits;
    if (!traits_allow_unrolling(state->traits))
        limits_restore(compile);
}

static void unroll_prepare(void)
{
    if (!steer.layout || !unroller_find(&steer.image, &unroller))
        jit_give_up(DECISION_UNROLL,
                    "The limits of unrolling were not found in this build of the .NET %s JIT.",
                    steer.image.version);
}

static void unroll_probe(void)
{
    if (!(agent.watch & WATCH_NO_KNOBS) && !copy_first())
        jit_give_up(DECISION_UNROLL, NO_COPY);
}

static bool unroll_needs_copy(const Rule *rule)
{
    return rule_has(rule, DECISION_UNROLL);
}

/* Inlinees are heard of only through the JIT's calls. */
static void unroll_begin(Compile *compile)
{
    UnrollState *state = compile->states[DECISION_UNROLL];
    const Rule *rule = compile->match.rule;
    state->traits =
        il_traits(cursor_make((const void *)compile->method->il, compile->method->il_size));
    if (!compile->copy || !compile->runtime || jit_obstacle(DECISION_UNROLL) ||
        !traits_allow_unrolling(state->traits))
        return;
    for (size_t i = 0; i < rule->change_count; i++) {
        uint32_t rounds;
        if (rule->changes[i].kind != DECISION_UNROLL ||
            !steering_number(rule->changes[i].value, 10, &rounds) || rounds > UNROLL_MOST_ROUNDS)
            continue;
        state->raised = unroller_set(copy_image(compile->copy), &steer.image, &unroller, rounds);
        if (!state->raised)
            jit_give_up(DECISION_UNROLL, NO_REWRITING);
    }
}

static bool unroll_judge(const Compile *compile, size_t index, Writer *why_not)
{
    (void)index;
    const UnrollState *state = compile->states[DECISION_UNROLL];
    if (!state->raised)
        writer_format(why_not,
                      "Loops are unrolled for %d rounds at most, and not beside a switch or a "
                      "checked subtraction.",
                      UNROLL_MOST_ROUNDS);
    return state->raised;
}

/* One byte, if it is worth a try. Whether a loop's length is known, only the JIT can tell. */
static void unroll_report(const Compile *compile, Writer *out)
{
    const UnrollState *state = compile->states[DECISION_UNROLL];
    if (state->traits & IL_HAS_LOOP && traits_allow_unrolling(state->traits) &&
        !jit_obstacle(DECISION_UNROLL) && !compile->match.rule->spares_copy &&
        !rule_has(compile->match.rule, DECISION_UNROLL))
        writer_u8(out, true);
}

const KindHooks unroll_hooks = {sizeof(UnrollState),   .prepare = unroll_prepare,
                                .probe = unroll_probe, .needs_copy = unroll_needs_copy,
                                .begin = unroll_begin, .end = limits_restore,
                                .judge = unroll_judge, .report = unroll_report};
