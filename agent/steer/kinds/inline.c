/* Refusing an inline, through the runtime's own callback, and forcing one, by telling the JIT that
 * the callee is marked AggressiveInlining. Either covers every call of that callee within the
 * steered method, however deep, since neither says which call it means.
 *
 * The runtime still has the last word, so NoInlining and all its other refusals stand. */
#include "steer/kinds/inline.h"

#include "agent.h"
#include "jit/calls.h"
#include "names.h"
#include "steer/identity.h"
#include "steer/kinds/unroll.h"
#include "steer/marks.h"
#include "steer/state.h"
#include "steer/steer.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROOM_FOR_FORCED = 64,
    NOT_TO_FORCE = JIT_METHOD_DO_NOT_INLINE | JIT_METHOD_FORCE_INLINE | JIT_METHOD_ABSTRACT |
                   JIT_METHOD_DELEGATE_INVOKE | JIT_METHOD_PINVOKE
};

typedef struct {
    InlineReport report; /* owns its key and name */
    int change;          /* the rule's for it, or -1 */
    const char *failure; /* the JIT's reason, if it was forced in vain */
    IlTraits traits;
} Callee;

typedef struct {
    bool asking; /* the callback under way is of our own making */
    unsigned count;
    Callee callees[STEERING_MAX_INLINES + ROOM_FOR_FORCED];
} InlineState;

/* The callee whose mark waits for the JIT's reason, which comes next. */
static _Thread_local FunctionId marking;

/* Whether the JIT only thought the inline not worth it (inline.def). */
static bool reason_is_of_profit(const char *reason)
{
    static const char *const REASONS[] = {
        "unprofitable inline",   "too many il bytes", "too many basic blocks",
        "inline exceeds budget", "has switch",        "rarely called, has gc struct"};
    for (size_t i = 0; i < sizeof REASONS / sizeof *REASONS; i++)
        if (strcmp(reason, REASONS[i]) == 0)
            return true;
    return false;
}

bool rule_forces_inline(const Rule *rule)
{
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == DECISION_INLINE && strcmp(rule->changes[i].value, "yes") == 0)
            return true;
    return false;
}

/* The index of the rule's change for the callee, or -1. */
static int change_find(const Rule *rule, const Identity *callee)
{
    for (size_t i = 0; i < rule->change_count; i++)
        if (rule->changes[i].kind == DECISION_INLINE &&
            identity_has_key(callee, rule->changes[i].subject))
            return (int)i;
    return -1;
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

static Callee *callee_find(const Compile *compile, FunctionId function)
{
    InlineState *state = compile->states[DECISION_INLINE];
    for (unsigned i = 0; i < state->count; i++)
        if (state->callees[i].report.function == function)
            return &state->callees[i];
    return NULL;
}

/* Inside a callback. Instantiations of one callee each get a record, and share a key. */
static Callee *callee_record(Compile *compile, FunctionId function, Callee *scratch)
{
    InlineState *state = compile->states[DECISION_INLINE];
    Callee *known = callee_find(compile, function);
    if (known)
        return known;

    ModuleId module;
    Token token;
    Identity identity;
    if (clr_failed(clr_get_function_info(agent.info, function, NULL, &module, &token)) ||
        !identity_read(&identity, module, token))
        return NULL;
    const Rule *rule = compile->match.rule;
    *scratch = (Callee){.change = change_find(rule, &identity), .traits = identity.traits};
    const char *value = scratch->change < 0 ? "" : rule->changes[scratch->change].value;
    InlineReport *report = &scratch->report;
    *report = (InlineReport){
        .function = function,
        .token = token,
        .il_size = identity.il_size,
        .aggressive = identity.aggressive,
        .same_module = module == compile->match.module,
        .refused = strcmp(value, "no") == 0,
        .forced = strcmp(value, "yes") == 0,
    };
    if (state->count >= STEERING_MAX_INLINES + (report->forced ? ROOM_FOR_FORCED : 0))
        return scratch;

    report->key = strdup(identity.key);
    if (!rule->from_plan) {
        metadata_read_mvid(module, report->mvid);
        report->name = readable_name(function, identity.key);
    }
    state->callees[state->count] = *scratch;
    return &state->callees[state->count++];
}

/* The runtime names a method only inside a callback, so it is made to call one. It does not for a
 * callee that it would never let be inlined. */
static Callee *callee_ask(Compile *compile, FunctionId function)
{
    InlineState *state = compile->states[DECISION_INLINE];
    if (!callee_find(compile, function)) {
        state->asking = true;
        jit_calls_ask_inline(compile->runtime, compile->match.function, function);
        state->asking = false;
    }
    return callee_find(compile, function);
}

/* Naming a callee opens its module's metadata, which a plan should not pay for in vain. */
static bool compile_names_callees(const Compile *compile)
{
    return compile &&
           (!compile->match.rule->from_plan || rule_has(compile->match.rule, DECISION_INLINE) ||
            rule_has(compile->match.rule, DECISION_UNROLL));
}

bool steer_allows_inline(uintptr_t caller, uintptr_t callee)
{
    Compile *compile = compile_current();
    if (!compile && agent.watch & WATCH_APART)
        return !steer_has_rule(callee);
    Callee scratch,
        *record = compile_names_callees(compile) ? callee_record(compile, callee, &scratch) : NULL;
    if (!record || ((InlineState *)compile->states[DECISION_INLINE])->asking)
        return true;
    record->report.calls++;
    record->report.direct |= caller == compile->match.function;
    if (record->report.refused)
        compile->met[record->change] = true;
    return !record->report.refused;
}

uint32_t inline_adjust_attributes(JitInfo *runtime, FunctionId method, uint32_t attributes)
{
    if (attributes & NOT_TO_FORCE)
        return attributes;
    Compile *compile = compile_asking(runtime);
    const Callee *callee =
        compile && method != compile->match.function && rule_forces_inline(compile->match.rule)
            ? callee_ask(compile, method)
            : NULL;
    if (callee && callee->report.forced)
        return attributes | JIT_METHOD_FORCE_INLINE;
    return attributes | (marks_have(method) ? JIT_METHOD_DO_NOT_INLINE : 0);
}

/* The JIT stops at a method that it is already inlining in the same context, so a method gets one
 * level of its own calls. Without generics, its class and the method itself are the same context
 * under two names, and the other name for the first level makes room for a second. */
static void recursion_deepen(const JitMethodInfo *method, const JitToken *token, JitCall *call)
{
    if (token->context == JIT_CONTEXT_ROOT && call->kind == JIT_CALL_DIRECT &&
        call->context == (token->type | JIT_CONTEXT_CLASS) &&
        method->arguments.of_class.count + method->arguments.of_method.count == 0)
        call->context = call->method;
}

void inline_adjust_call(JitInfo *runtime, const JitToken *token, JitCall *call)
{
    Compile *compile = compile_asking(runtime);
    call->attributes = inline_adjust_attributes(runtime, call->method, call->attributes);
    if (!compile || call->method != compile->match.function ||
        !rule_forces_inline(compile->match.rule))
        return;
    const Callee *itself = callee_ask(compile, call->method);
    if (!itself || !itself->report.forced)
        return;
    call->attributes = (call->attributes & ~JIT_METHOD_DO_NOT_INLINE) | JIT_METHOD_FORCE_INLINE;
    recursion_deepen(compile->method, token, call);
}

/* A changed compilation may find a callee too long that the default inlines. Nobody else may hear
 * of that, or every other method and variant would go without the callee. */
bool inline_withholds_mark(FunctionId callee)
{
    const Compile *compile = compile_current();
    if (compile && compile->match.rule->change_count > 0)
        return true;
    marking = marks_are_kept() ? callee : 0;
    return marking != 0;
}

static void callee_hear(Compile *compile, FunctionId caller, FunctionId function, int32_t result,
                        const char *reason)
{
    bool declined = result < 0 && !compile->match.rule->from_plan &&
                    (reason_is_of_profit(reason) ||
                     (function == compile->match.function && strcmp(reason, "recursive") == 0) ||
                     (strcmp(reason, JIT_REPEATED_REASON) == 0 && marks_have(function)));
    Callee *callee = declined ? callee_ask(compile, function) : callee_find(compile, function);
    if (result == JIT_INLINE_DONE)
        unroll_hear_inlinee(compile, callee ? callee->traits : IL_MAY_HAVE_ANYTHING);
    if (!callee)
        return;
    if (callee->report.forced && result == JIT_INLINE_DONE)
        compile->met[callee->change] = true;
    if (callee->report.forced && result < 0)
        callee->failure = reason;
    if (declined && !callee->report.declined)
        callee->report.profiled = jit_calls_have_profile(compile->runtime, function);
    callee->report.declined |= declined;
    callee->report.direct |= caller == compile->match.function;
}

bool inline_hear_decision(JitInfo *runtime, FunctionId caller, FunctionId callee, int32_t result,
                          const char *reason)
{
    bool is_marked = callee && callee == marking;
    marking = 0;
    reason = reason ? reason : "";
    if (is_marked && reason_is_of_profit(reason))
        marks_add(callee);
    Compile *compile = compile_asking(runtime);
    if (callee && compile_names_callees(compile))
        callee_hear(compile, caller, callee, result, reason);
    return is_marked && !reason_is_of_profit(reason);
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
        free((char *)state->callees[i].report.key);
        free((char *)state->callees[i].report.name);
    }
}

static bool force_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const InlineState *state = compile->states[DECISION_INLINE];
    const char *reason = "it met no call that may be inlined";
    for (unsigned i = 0; i < state->count; i++)
        if (state->callees[i].change == (int)index && state->callees[i].failure)
            reason = state->callees[i].failure;
    if (!compile->met[index])
        writer_format(why_not, "The JIT did not inline %s: %s.",
                      compile->match.rule->changes[index].subject, reason);
    return compile->met[index];
}

/* A refused callee may have vanished with its own caller. */
static bool inline_judge(const Compile *compile, size_t index, Writer *why_not)
{
    const Rule *rule = compile->match.rule;
    if (strcmp(rule->changes[index].value, "yes") == 0)
        return force_judge(compile, index, why_not);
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
        inline_report_lay_out(&(Codec){.out = out}, (InlineReport *)&state->callees[i].report);
}

const KindHooks inline_hooks = {sizeof(InlineState), .admits = inline_admits, .end = inline_end,
                                .judge = inline_judge, .report = inline_report};
