/* Refusing inlines, through the runtime's own callback. A refusal covers every call of that callee
 * within the steered method, however deep, since the callback does not say which call it means. */
#include "steer/steer.h"

#include "agent.h"
#include "names.h"
#include "steer/identity.h"
#include "steer/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    unsigned count;
    InlineReport callees[STEERING_MAX_INLINES]; /* each owns its key and name */
} InlineState;

static bool rule_refuses(Compile *compile, const Identity *callee)
{
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == DECISION_INLINE &&
            identity_has_key(callee, rule->changes[i].subject))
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
    InlineState *state = compile->states[DECISION_INLINE];
    for (unsigned i = 0; i < state->count; i++)
        if (state->callees[i].function == function)
            return &state->callees[i];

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
        .refused = rule_refuses(compile, &identity),
    };
    if (state->count == STEERING_MAX_INLINES)
        return scratch;

    scratch->key = strdup(identity.key);
    if (!compile->match.rule->from_plan) {
        metadata_read_mvid(module, scratch->mvid);
        scratch->name = readable_name(function, identity.key);
    }
    state->callees[state->count] = *scratch;
    return &state->callees[state->count++];
}

bool steer_allows_inline(uintptr_t caller, uintptr_t callee)
{
    Compile *compile = atomic_load(&steer.rules) ? compile_current() : NULL;
    /* Naming a callee opens its module's metadata, which a plan should not pay for in vain. */
    if (!compile ||
        (compile->match.rule->from_plan && !rule_has(compile->match.rule, DECISION_INLINE)))
        return true;
    InlineReport scratch, *record = callee_record(compile, callee, &scratch);
    if (!record)
        return true;
    record->calls++;
    record->direct |= caller == compile->match.function;
    return !record->refused;
}

static bool inline_admits(const Change *change, ModuleId module, Writer *why_not)
{
    Token callee;
    if (identity_search(module, change->subject, &callee) != KEY_CHANGED)
        return true;
    writer_format(why_not, "the IL of %.*s has changed", (int)strcspn(change->subject, "@"),
                  change->subject);
    return false;
}

static void inline_end(Compile *compile)
{
    const InlineState *state = compile->states[DECISION_INLINE];
    for (unsigned i = 0; i < state->count; i++) {
        free((char *)state->callees[i].key);
        free((char *)state->callees[i].name);
    }
}

/* A refused callee may have vanished with its own caller. */
static bool inline_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == DECISION_INLINE && compile->met[i])
            return true;
    writer_format(why_not, "The JIT did not ask to inline %s.", rule->changes[index].subject);
    return false;
}

static void inline_report(const Compile *compile, Writer *out)
{
    const InlineState *state = compile->states[DECISION_INLINE];
    for (unsigned i = 0; i < state->count; i++)
        inline_report_lay_out(&(Codec){.out = out}, (InlineReport *)&state->callees[i]);
}

const KindHooks inline_hooks = {sizeof(InlineState), .admits = inline_admits, .end = inline_end,
                                .judge = inline_judge, .report = inline_report};
