#include "steer/verdict.h"

bool verdict_give(const Compile *compile, Writer *why_not, bool *lasting)
{
    const Rule *rule = compile->match.rule;
    const char *problem = compile->problem;
    *lasting = true;
    for (size_t i = 0; i < rule->change_count && !problem; i++)
        problem = jit_obstacle(rule->changes[i].kind);
    if (problem) {
        writer_text(why_not, problem);
        return false;
    }
    for (size_t i = 0; i < rule->change_count; i++) {
        const KindHooks *hooks = KIND_HOOKS[rule->changes[i].kind];
        *lasting = hooks->lasting;
        if (!rule->changes[i].held && !hooks->judge(compile, i, why_not))
            return false;
    }
    return true;
}
