#include "steer/kinds/recompile.h"

#include "agent.h"
#include "host/clock.h"
#include "jit/calls.h"
#include "jit/profile.h"
#include "renew/profiles.h"
#include "steer/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#define DELAY_NS (100 * NS_PER_MS) /* as the runtime's own, before it promotes a method */

typedef enum {
    STEP_NONE, /* the rule does not ask for it */
    STEP_AT_ONCE,
    STEP_FIRST,
    STEP_COUNTING,
    STEP_LATER,
    STEP_PROFILED,
} Step;

/* One instantiation that has had its first code. Its module cannot be unloaded, so it stays. */
typedef struct Method {
    struct Method *next;
    FunctionId function;
    ModuleId module;
    Token token;
    uint64_t due_ns; /* 0 unless the runtime is yet to be asked */
    bool has_counted;
    PgoRow *rows; /* NULL if it has nothing to count */
    uint32_t row_count;
    uint8_t *counters, *profile;
} Method;

typedef struct {
    Step step;
    bool has_skipped_tier_0;
    PgoRow *rows; /* owned while counting */
    uint32_t row_count;
    uint8_t *data;
} RecompileState;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Method *methods;
/* A method that has skipped the tiers once is not offered them again, so it cannot tell. */
static atomic_bool process_has_tiers;

static Method *method_find(FunctionId function)
{
    Method *method = methods;
    while (method && method->function != function)
        method = method->next;
    return method;
}

static bool method_can_be_recompiled(const Compile *compile)
{
    uint32_t flags = CLR_MODULE_COLLECTIBLE;
    clr_get_module_info2(agent.info, compile->match.module, NULL, 0, NULL, NULL, NULL, &flags);
    return compile->runtime && compile->skipped_tiers &&
           !(flags & (CLR_MODULE_COLLECTIBLE | CLR_MODULE_DYNAMIC));
}

/* Under the lock. The counts are fixed once, so that later variants all get the same profile. */
static Step step_choose(Method *method, bool profiled)
{
    if (!method)
        return STEP_FIRST;
    if (!profiled)
        return STEP_LATER;
    if (method->rows && !method->profile)
        method->profile = profile_copy(method->rows, method->row_count, method->counters);
    return method->has_counted ? STEP_PROFILED : STEP_COUNTING;
}

static void recompile_begin(Compile *compile)
{
    RecompileState *state = compile->states[DECISION_RECOMPILE];
    const Rule *rule = compile->match.rule;
    for (size_t i = 0; i < rule->change_count && compile->runtime; i++) {
        if (rule->changes[i].kind != DECISION_RECOMPILE)
            continue;
        if (strcmp(rule->changes[i].value, "first") == 0) {
            state->step = STEP_AT_ONCE;
            return;
        }
        pthread_mutex_lock(&lock);
        Method *method = method_find(compile->match.function);
        Step step = step_choose(method, strcmp(rule->changes[i].value, "profiled") == 0);
        *state = step == STEP_PROFILED ? (RecompileState){step, false, method->rows,
                                                          method->row_count, method->profile}
                                       : (RecompileState){step};
        pthread_mutex_unlock(&lock);
    }
}

static RecompileState *state_if_in_charge(const Compile *compile)
{
    RecompileState *state = compile ? compile->states[DECISION_RECOMPILE] : NULL;
    return state && (state->step == STEP_COUNTING || state->step == STEP_PROFILED ||
                     (state->step == STEP_AT_ONCE && compile->was_for_tier_0))
               ? state
               : NULL;
}

bool recompile_adjust_flags(JitInfo *runtime, uint64_t *flags)
{
    if (*flags & JIT_FLAG_TIER_0)
        process_has_tiers = true;
    Compile *compile = compile_asking(runtime);
    RecompileState *state = state_if_in_charge(compile);
    if (!state || *flags & (JIT_FLAG_DEBUG_CODE | JIT_FLAG_MIN_OPTS | JIT_FLAG_OSR))
        return false;
    bool was_tier_0 = *flags & JIT_FLAG_TIER_0;
    *flags &= ~(uint64_t)(JIT_FLAG_TIER_0 | JIT_FLAG_INSTRUMENT | JIT_FLAG_INSTRUMENT_IF_LOOPS);
    *flags |= JIT_FLAG_USE_PROFILE | (state->step == STEP_AT_ONCE ? 0 : JIT_FLAG_TIER_1) |
              (state->step == STEP_COUNTING ? JIT_FLAG_INSTRUMENT : 0);
    compile->optimised = compile->skipped_tiers = true;
    return state->has_skipped_tier_0 = was_tier_0;
}

/* A first compilation comes before any profile, so a trial that replays one must not show it. */
bool recompile_give_profile(JitInfo *runtime, FunctionId method, PgoRow **rows, uint32_t *row_count,
                            uint8_t **data)
{
    const Compile *compile = compile_asking(runtime);
    const RecompileState *state = state_if_in_charge(compile);
    if (!state || (method != compile->match.function && state->step != STEP_AT_ONCE))
        return false;
    bool has_one = state->step == STEP_PROFILED && state->data;
    *rows = has_one ? state->rows : NULL;
    *row_count = has_one ? state->row_count : 0;
    *data = has_one ? state->data : NULL;
    return true;
}

/* The runtime has no counters for a method that it does not tier. An inlinee's are thrown away. */
bool recompile_give_counters(JitInfo *runtime, FunctionId method, PgoRow *rows, uint32_t row_count,
                             uint8_t **data)
{
    const Compile *compile = compile_asking(runtime);
    RecompileState *state = state_if_in_charge(compile);
    if (!state || state->step != STEP_COUNTING)
        return false;
    *data = profiles_allocate(0, rows, row_count);
    if (*data && method == compile->match.function) {
        free(state->rows);
        *state = (RecompileState){STEP_COUNTING, false, calloc(row_count, sizeof *rows), row_count,
                                  *data};
        if (state->rows)
            memcpy(state->rows, rows, row_count * sizeof *rows);
    }
    return true;
}

/* Under the lock. */
static Method *method_add(const Match *match)
{
    Method *method = malloc(sizeof *method);
    if (method) {
        *method = (Method){methods, match->function, match->module, match->token};
        methods = method;
    }
    return method;
}

static void recompile_finish(Compile *compile)
{
    RecompileState *state = compile->states[DECISION_RECOMPILE];
    if ((state->step != STEP_FIRST && state->step != STEP_COUNTING) ||
        !method_can_be_recompiled(compile))
        return;
    pthread_mutex_lock(&lock);
    Method *method = method_find(compile->match.function);
    if (method || (method = method_add(&compile->match))) {
        compile->provisional = true;
        method->due_ns = clock_now_ns() + DELAY_NS;
    }
    if (method && state->step == STEP_COUNTING && !method->has_counted) {
        method->has_counted = true;
        method->rows = state->rows;
        method->row_count = state->row_count;
        method->counters = state->data;
        state->rows = NULL;
    }
    pthread_mutex_unlock(&lock);
    eventfd_write(agent.channel.wake, 1);
}

static void recompile_end(Compile *compile)
{
    const RecompileState *state = compile->states[DECISION_RECOMPILE];
    if (state->step == STEP_COUNTING)
        free(state->rows);
}

uint64_t recompile_deadline_ns(void)
{
    uint64_t earliest = 0;
    pthread_mutex_lock(&lock);
    for (const Method *method = methods; method; method = method->next)
        if (method->due_ns && (!earliest || method->due_ns < earliest))
            earliest = method->due_ns;
    pthread_mutex_unlock(&lock);
    return earliest;
}

/* The runtime compiles at the method's next call, so code that counts has run by then. A request
 * is for all instantiations. */
bool recompile_take_due(ModuleId *module, Token *token)
{
    pthread_mutex_lock(&lock);
    const Method *due = methods;
    while (due && !(due->due_ns && due->due_ns <= clock_now_ns()))
        due = due->next;
    for (Method *method = methods; due && method; method = method->next) {
        *module = due->module;
        *token = due->token;
        if (method->module == due->module && method->token == due->token)
            method->due_ns = 0;
    }
    pthread_mutex_unlock(&lock);
    return due != NULL;
}

static void recompile_prepare(void)
{
    if (!steer.layout)
        jit_give_up(DECISION_RECOMPILE,
                    "The JIT of .NET %s is not recognised, so no method can be compiled again.",
                    steer.image.version);
}

static bool recompile_judge(const Compile *compile, size_t index, Writer *why_not)
{
    (void)index;
    const RecompileState *state = compile->states[DECISION_RECOMPILE];
    if (state->step == STEP_AT_ONCE) {
        if (!state->has_skipped_tier_0)
            writer_text(why_not, "The method did not start at Tier0.");
        return state->has_skipped_tier_0;
    }
    bool is_final = state->step == STEP_LATER || state->step == STEP_PROFILED;
    if (!is_final)
        writer_text(why_not, compile->provisional ? "It is yet to be compiled again."
                                                  : "The method did not skip the tiers.");
    return is_final;
}

static void recompile_report(const Compile *compile, Writer *out)
{
    bool is_osr = compile->runtime && jit_calls_flags(compile->runtime) & JIT_FLAG_OSR;
    if (rule_has(compile->match.rule, DECISION_RECOMPILE) ||
        !(is_osr || method_can_be_recompiled(compile)))
        return;
    uint32_t attributes = jit_calls_attributes(compile->runtime, compile->match.function);
    RecompileReport report = {is_osr, attributes & JIT_METHOD_AGGRESSIVE_OPTIMISATION,
                              process_has_tiers};
    recompile_report_lay_out(&(Codec){.out = out}, &report);
}

const KindHooks recompile_hooks = {sizeof(RecompileState),    .prepare = recompile_prepare,
                                   .begin = recompile_begin,  .finish = recompile_finish,
                                   .end = recompile_end,      .judge = recompile_judge,
                                   .report = recompile_report};
