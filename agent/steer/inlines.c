/* Refusing inlines, through the runtime's own callback. A refusal covers every call of that callee
 * within the steered method, however deep, since the callback does not say which call it means. */
#include "steer/steer.h"

#include "agent.h"
#include "names.h"
#include "steer/identity.h"
#include "steer/state.h"

#include <string.h>

static bool rule_refuses(Compile *compile, const char *key)
{
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == CHANGE_REFUSE_INLINE &&
            strcmp(rule->changes[i].subject, key) == 0)
            return compile->met[i] = true;
    return false;
}

static char *readable_name(FunctionId function, const char *fallback)
{
    MethodName method = {0};
    bool named = method_name_get(&method, function);
    writer_text(&method.name, writer_as_text(&method.parameters));
    char *name = strdup(named ? writer_as_text(&method.name) : fallback);
    method_name_clear(&method);
    return name;
}

/* Instantiations of one callee each get a record, and share a key. */
static InlineReport *callee_record(Compile *compile, FunctionId function, InlineReport *scratch)
{
    for (unsigned i = 0; i < compile->callee_count; i++)
        if (compile->callees[i].function == function)
            return &compile->callees[i];

    ModuleId module;
    Token token;
    Identity identity;
    if (clr_failed(clr_get_function_info(agent.info, function, NULL, &module, &token)) ||
        !identity_read(&identity, module, token))
        return NULL;
    *scratch = (InlineReport){
        .function = function,
        .token = token,
        .il_size = identity.il_size,
        .aggressive = identity.aggressive,
        .same_module = module == compile->match.module,
        .refused = rule_refuses(compile, identity.key),
    };
    if (compile->callee_count == STEERING_MAX_INLINES)
        return scratch;

    scratch->key = strdup(identity.key);
    if (!compile->match.rule->from_plan) {
        metadata_read_mvid(module, scratch->mvid);
        scratch->name = readable_name(function, identity.key);
    }
    compile->callees[compile->callee_count] = *scratch;
    return &compile->callees[compile->callee_count++];
}

bool steer_allows_inline(uintptr_t caller, uintptr_t callee)
{
    Compile *compile = atomic_load(&steer.rules) ? compile_current() : NULL;
    /* Naming a callee opens its module's metadata, which a plan should not pay for in vain. */
    if (!compile ||
        (compile->match.rule->from_plan && !rule_has(compile->match.rule, CHANGE_REFUSE_INLINE)))
        return true;
    InlineReport scratch, *record = callee_record(compile, callee, &scratch);
    if (!record)
        return true;
    record->calls++;
    record->direct |= caller == compile->match.function;
    return !record->refused;
}
