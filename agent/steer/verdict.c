/* A change counts as applied if the code is as it asks, even when another change got there first:
 * a refused CSE may have vanished inside a larger one, or a refused callee with its own caller. */
#include "steer/verdict.h"

#include "steer/cse.h"

static bool cse_is_as_asked(const Compile *compile, const Change *change)
{
    for (unsigned i = 0; i < compile->candidate_count; i++) {
        const CseReport *cse = &compile->candidates[i].report;
        if (cse->id == change->cse)
            return !!(cse->flags & CSE_PERFORMED) == (change->kind == CHANGE_FORCE_CSE);
    }
    return false;
}

static bool some_inline_was_refused(const Compile *compile)
{
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == CHANGE_REFUSE_INLINE && compile->met[i])
            return true;
    return false;
}

static bool change_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const Change *change = &compile->match.rule->changes[index];
    switch (change->kind) {
    case CHANGE_HOLD_CSE:
        return true;
    case CHANGE_SET_KNOB:
        if (compile->met[index])
            return true;
        writer_format(why_not, "This JIT has no setting %s.", change->subject);
        return false;
    case CHANGE_REFUSE_INLINE:
        if (some_inline_was_refused(compile))
            return true;
        writer_format(why_not, "The JIT did not ask to inline %s.", change->subject);
        return false;
    case CHANGE_REFUSE_CSE:
    case CHANGE_FORCE_CSE:
        break;
    }
    if (steer.why_no_cse[0] || atomic_load(&steer.cse_disproved))
        writer_text(why_not, steer.why_no_cse[0] ? steer.why_no_cse : CSE_DISPROVED);
    else if (!cse_is_as_asked(compile, change))
        writer_format(why_not, "CSE %s was not on offer.", change->subject);
    else
        return true;
    return false;
}

bool verdict_give(const Compile *compile, Writer *why_not)
{
    if (compile->problem) {
        writer_text(why_not, compile->problem);
        return false;
    }
    for (size_t i = 0; i < compile->match.rule->change_count; i++)
        if (!change_judge(compile, i, why_not))
            return false;
    return true;
}
