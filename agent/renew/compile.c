#include "renew/compile.h"

#include "agent.h"
#include "describe.h"
#include "jit/calls.h"
#include "renew/profiles.h"
#include "renew/state.h"

#include <stdlib.h>

enum {
    MAX_SOURCES = 16,
    RECENT_BODIES = 16, /* more than one reprofile makes */
};

typedef struct {
    uint64_t rejit_id;
    uint64_t address; /* 0 until it has been described */
    Tier tier;
} Body;

/* One instantiation of a renewed method. The runtime names its method only inside a callback. */
typedef struct Instance {
    struct Instance *next;
    FunctionId function;
    Renewed *method; /* NULL once the id has come to mean another */
    bool was_ours;   /* it has been compiled in our way */
    Tier under_way;
    unsigned body_count;
    Body bodies[RECENT_BODIES]; /* a ring */
    IdSet outdated;             /* the addresses of the others */
} Instance;

static struct {
    pthread_mutex_t lock;
    Instance *instances;
} made = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Inlinees whose profile has a stale receiver, until a callback can name them. */
static _Thread_local struct {
    unsigned count;
    FunctionId functions[MAX_SOURCES];
} sources;

/* A method's original code is what a revert brings back, so it is never compiled in our way. */
static _Thread_local FunctionId recompiling;

static Renewed *function_method(FunctionId function)
{
    ModuleId module = 0;
    Token token = 0;
    return clr_failed(clr_get_function_info(agent.info, function, NULL, &module, &token))
               ? NULL
               : renewed_find(module, token);
}

/* Under the lock. */
static Instance *instance_find(FunctionId function)
{
    Instance *instance = made.instances;
    while (instance && instance->function != function)
        instance = instance->next;
    return instance;
}

void renew_compilation_started(FunctionId function, bool is_rejit)
{
    recompiling = is_rejit ? function : 0;
    if (!renewal.methods)
        return;
    Renewed *method = function_method(function);
    pthread_mutex_lock(&made.lock);
    Instance *instance = instance_find(function);
    if (!instance && method && is_rejit && (instance = malloc(sizeof *instance))) {
        *instance = (Instance){made.instances, function};
        made.instances = instance;
    }
    if (instance)
        instance->method = method;
    pthread_mutex_unlock(&made.lock);
}

void renew_compilation_finished(FunctionId function, uint64_t rejit_id)
{
    pthread_mutex_lock(&made.lock);
    Instance *instance = instance_find(function);
    if (instance && instance->under_way) {
        Body *body = &instance->bodies[instance->body_count++ % RECENT_BODIES];
        id_set_add(&instance->outdated, body->address);
        *body = (Body){rejit_id, 0, instance->under_way};
        instance->under_way = TIER_UNKNOWN;
    }
    pthread_mutex_unlock(&made.lock);
    while (sources.count > 0) {
        FunctionId source = sources.functions[--sources.count];
        if (describe_method(source))
            channel_queue(&(Message){.type = MESSAGE_STALE_INLINEE, .inlinee = {function, source}});
    }
}

void renew_amend_code(CodeMessage *code)
{
    if (code->tier != TIER_FULL_OPTS || code->rejit_id == 0)
        return;
    pthread_mutex_lock(&made.lock);
    Instance *instance = instance_find(code->method);
    for (unsigned i = 0; instance && i < RECENT_BODIES; i++) {
        if (instance->bodies[i].rejit_id == code->rejit_id) {
            instance->bodies[i].address = code->address;
            code->tier = instance->bodies[i].tier;
        }
    }
    pthread_mutex_unlock(&made.lock);
}

bool renew_has_outdated(FunctionId function, uint64_t address)
{
    pthread_mutex_lock(&made.lock);
    const Instance *instance = instance_find(function);
    bool has = instance && id_set_has(&instance->outdated, address);
    pthread_mutex_unlock(&made.lock);
    return has;
}

/* Before .NET 11 an inlinee gets no counters, so one that needs them has to be called. */
bool renew_allows_inline(FunctionId callee)
{
    const JitCompilation *compilation = jit_compilation_innermost();
    if (!compilation || compilation->renewal != RENEW_INSTRUMENTED)
        return true;
    const Renewed *method = function_method(callee);
    return !method || method->step != RENEW_INSTRUMENTED;
}

/* An instantiation that first runs after the trial has no profile, and is left to the tiers. */
static RenewStep step_choose(const JitCompilation *compilation)
{
    pthread_mutex_lock(&made.lock);
    const Instance *found = instance_find(compilation->function);
    Instance instance = found ? *found : (Instance){0};
    pthread_mutex_unlock(&made.lock);
    RenewStep step = instance.method ? instance.method->step : RENEW_PUT_BACK;
    bool is_ours = step == RENEW_AS_BEFORE || step == RENEW_INSTRUMENTED || step == RENEW_AFRESH ||
                   step == RENEW_STEERED;
    return is_ours && (instance.method->on_trial || instance.was_ours ||
                       jit_calls_have_profile((JitInfo *)compilation->info, compilation->function))
               ? step
               : RENEW_PUT_BACK;
}

bool renew_adjust_flags(JitCompilation *compilation, uint64_t *flags)
{
    const uint64_t unoptimisable = JIT_FLAG_DEBUG_CODE | JIT_FLAG_MIN_OPTS | JIT_FLAG_OSR;
    if (!renewal.methods || !(*flags & JIT_FLAG_TIER_0) || *flags & unoptimisable)
        return false;
    if (!compilation->renewal && compilation->function == recompiling)
        compilation->renewal = step_choose(compilation);
    if (!compilation->renewal)
        return false;
    bool counts = compilation->renewal == RENEW_INSTRUMENTED;
    *flags &= ~(uint64_t)(JIT_FLAG_TIER_0 | JIT_FLAG_INSTRUMENT | JIT_FLAG_INSTRUMENT_IF_LOOPS);
    *flags |= JIT_FLAG_TIER_1 | JIT_FLAG_USE_PROFILE | (counts ? JIT_FLAG_INSTRUMENT : 0);
    pthread_mutex_lock(&made.lock);
    Instance *instance = instance_find(compilation->function);
    instance->was_ours = true;
    instance->under_way = counts ? TIER_1_INSTRUMENTED : TIER_1;
    pthread_mutex_unlock(&made.lock);
    return true;
}

static void source_consider(FunctionId inlinee, const PgoRow *rows, uint32_t row_count,
                            const uint8_t *data)
{
    for (unsigned i = 0; i < sources.count; i++)
        if (sources.functions[i] == inlinee)
            return;
    for (unsigned i = 0; i < RENEW_MAX_RECEIVERS && sources.count < MAX_SOURCES; i++) {
        uint64_t receiver = renewal.receivers[i];
        if (receiver && profile_has_receiver(rows, row_count, data, receiver)) {
            sources.functions[sources.count++] = inlinee;
            return;
        }
    }
}

HResult renew_adjust_profile(const JitCompilation *compilation, HResult result, FunctionId method,
                             PgoRow **rows, uint32_t *row_count, uint8_t **data, PgoSource *source)
{
    bool is_root = method == compilation->function;
    /* A call that the old profile has guarded would not be counted. */
    if (compilation->renewal == RENEW_INSTRUMENTED && is_root) {
        *rows = NULL;
        *row_count = 0;
        *data = NULL;
        *source = 0;
        return E_NOTIMPL;
    }
    if (profiles_find(method, compilation->renewal == RENEW_AFRESH, rows, row_count, data)) {
        *source = PGO_SOURCE_DYNAMIC;
        result = S_OK;
    }
    if (!clr_failed(result) && !is_root && *data && compilation->renewal != RENEW_INSTRUMENTED)
        source_consider(method, *rows, *row_count, *data);
    return result;
}

HResult renew_allocate_profile(const JitCompilation *compilation, FunctionId method, PgoRow *rows,
                               uint32_t row_count, uint8_t **data)
{
    *data = profiles_allocate(method == compilation->function ? method : 0, rows, row_count);
    return *data ? S_OK : E_NOTIMPL;
}
