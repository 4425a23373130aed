#include "jit/calls.h"

#include "agent.h"
#include "host/clock.h"
#include "jit/leaf.h"
#include "jit/trees.h"
#include "reasons/compilation.h"
#include "renew/compile.h"
#include "steer/kinds/guard.h"
#include "steer/kinds/inline.h"
#include "steer/kinds/recompile.h"
#include "steer/steer.h"
#include "wire/steering.h"

enum {
    PREFIX_SLOTS = 2, /* A C++ table has data before slot 0. */
    MAX_SLOTS = 256,  /* The runtime's class adds its own methods after the interface's. */
    SCATTER_STEP = 16,
    SCATTER_STEPS = 4,
    FIRST_MAJOR_TO_ASK_IF_PGO_IS_ON = 9,
};

static struct {
    pthread_once_t once;
    _Atomic(const ComSlot *) first_seen;
    atomic_bool disproved;
    const ComSlot *own; /* the runtime's table, once it is proved */
    JitInfoSlots slots;
    ComSlot table[PREFIX_SLOTS + MAX_SLOTS];
} calls = {.once = PTHREAD_ONCE_INIT};

#define RUNTIME(Type, slot) ((Type *)calls.own[calls.slots.slot])

uint64_t jit_calls_flags(JitInfo *info)
{
    JitFlags flags = {0};
    RUNTIME(JitGetFlags, get_flags)(info, &flags, sizeof flags);
    return flags.flags;
}

bool jit_calls_have_profile(JitInfo *info, FunctionId method)
{
    PgoRow *rows = NULL;
    uint32_t row_count = 0;
    uint8_t *data = NULL;
    PgoSource source = 0;
    bool pgo_is_on = false;
    return !clr_failed(RUNTIME(JitGetProfile, get_profile)(info, method, &rows, &row_count, &data,
                                                           &source, &pgo_is_on));
}

uint32_t jit_calls_attributes(JitInfo *info, FunctionId method)
{
    return RUNTIME(JitGetAttributes, get_attributes)(info, method);
}

void jit_calls_ask_inline(JitInfo *info, FunctionId caller, FunctionId callee)
{
    RUNTIME(JitCanInline, can_inline)(info, caller, callee);
}

static uint32_t on_get_attributes(JitInfo *self, FunctionId method)
{
    return inline_adjust_attributes(self, method, jit_calls_attributes(self, method));
}

static void on_get_call(JitInfo *self, JitToken *token, void *constraint, FunctionId caller,
                        uint32_t flags, JitCall *call)
{
    RUNTIME(JitGetCall, get_call)(self, token, constraint, caller, flags, call);
    inline_adjust_call(self, token, call);
}

static uint32_t on_get_flags(JitInfo *self, JitFlags *flags, uint32_t size)
{
    JitSetAttributes *set_attributes = RUNTIME(JitSetAttributes, set_attributes);
    uint32_t filled = RUNTIME(JitGetFlags, get_flags)(self, flags, size);
    JitCompilation *compilation = jit_compilation(self);
    if (compilation && (renew_adjust_flags(compilation, &flags->flags) ||
                        recompile_adjust_flags(self, &flags->flags)))
        set_attributes(self, compilation->function, JIT_SWITCHED_TO_OPTIMISED);
    if (compilation)
        compilation_hear_flags(compilation->function, flags->flags);
    return filled;
}

static HResult on_alloc_profile(JitInfo *self, FunctionId method, PgoRow *rows, uint32_t row_count,
                                uint8_t **data)
{
    const JitCompilation *compilation = jit_compilation(self);
    if (compilation && compilation->renewal == RENEW_INSTRUMENTED)
        return renew_allocate_profile(compilation, method, rows, row_count, data);
    if (recompile_give_counters(self, method, rows, row_count, data))
        return *data ? S_OK : E_NOTIMPL;
    return RUNTIME(JitAllocProfile, alloc_profile)(self, method, rows, row_count, data);
}

static void on_set_attributes(JitInfo *self, FunctionId method, uint32_t attributes)
{
    /* Without its profile, a method finds callees too long that it inlines with one. */
    const JitCompilation *compilation = jit_compilation(self);
    bool is_renewal = compilation && compilation->renewal;
    compilation_hear_attributes(method, attributes);
    steer_hear_attributes(self, attributes);
    if (attributes != JIT_NEVER_INLINE || !(is_renewal || inline_withholds_mark(method)))
        RUNTIME(JitSetAttributes, set_attributes)(self, method, attributes);
}

static void on_report_inline(JitInfo *self, FunctionId caller, FunctionId callee, int32_t result,
                             const char *reason)
{
    const JitCompilation *compilation = jit_compilation(self);
    if (compilation)
        compilation_hear_inline(compilation->function, callee, result, reason);
    if (inline_hear_decision(self, caller, callee, result, reason))
        RUNTIME(JitSetAttributes, set_attributes)(self, callee, JIT_NEVER_INLINE);
    RUNTIME(JitReportInline, report_inline)(self, caller, callee, result, reason);
}

static void on_report_tree(JitInfo *self, JitTreeNode *nodes, uint32_t node_count,
                           JitTreeMapping *mappings, uint32_t mapping_count)
{
    const JitCompilation *compilation = jit_compilation(self);
    if (compilation && compilation->wants_tree)
        jit_trees_hear(compilation->function, nodes, node_count, mappings, mapping_count);
    RUNTIME(JitReportTree, report_tree)(self, nodes, node_count, mappings, mapping_count);
}

/* The same code can be a fifth faster at another place within a cache line. A program puts it at
 * the same place in every run, and with an agent at another, so neither says what a variant is
 * worth. */
static void on_reserve_unwind(JitInfo *self, bool is_funclet, bool is_cold, uint32_t size)
{
    if (agent.watch & WATCH_SCATTERED && !is_funclet && !is_cold) {
        uint64_t now = clock_now_ns();
        size += SCATTER_STEP *
                ((steering_hash(STEERING_HASH_SEED, &now, sizeof now) >> 16) % SCATTER_STEPS);
    }
    RUNTIME(JitReserveUnwind, reserve_unwind)(self, is_funclet, is_cold, size);
}

static HResult on_get_profile(JitInfo *self, FunctionId method, PgoRow **rows, uint32_t *row_count,
                              uint8_t **data, PgoSource *source, bool *pgo_is_on)
{
    HResult result =
        RUNTIME(JitGetProfile, get_profile)(self, method, rows, row_count, data, source, pgo_is_on);
    const JitCompilation *compilation = jit_compilation(self);
    if (compilation && compilation->renewal)
        result = renew_adjust_profile(compilation, result, method, rows, row_count, data, source);
    else if (recompile_give_profile(self, method, rows, row_count, data)) {
        result = *data ? S_OK : E_NOTIMPL;
        *source = *data ? PGO_SOURCE_DYNAMIC : 0;
    }
    if (compilation && !clr_failed(result) && *source == PGO_SOURCE_DYNAMIC && *data)
        compilation_hear_profile(compilation->function, method, *rows, *row_count, *data);
    if (!clr_failed(result) && *data)
        guard_adjust_profile(self, method, *rows, *row_count, data);
    /* The runtime reads a profile from a file only with Dynamic PGO off, and tells the JIT so. The
     * JIT then treats methods that have no counts differently, and one of 5,000 bytes can become
     * one of 300. So a profile that a trial replays is made to look live. */
    if (steer_replays() && calls.slots.major >= FIRST_MAJOR_TO_ASK_IF_PGO_IS_ON) {
        *pgo_is_on = true;
        if (*source == PGO_SOURCE_TEXT)
            *source = PGO_SOURCE_DYNAMIC;
    }
    return result;
}

static bool table_read_and_prove(const ComSlot *own)
{
    for (size_t i = 0; i < sizeof JIT_INFO_SLOTS / sizeof *JIT_INFO_SLOTS; i++)
        if (JIT_INFO_SLOTS[i].major == agent.runtime_major)
            calls.slots = JIT_INFO_SLOTS[i];
    const ComSlot *table = calls.table + PREFIX_SLOTS;
    return calls.slots.major &&
           memory_read((uintptr_t)(own - PREFIX_SLOTS), calls.table, sizeof calls.table) &&
           leaf_does_nothing((uintptr_t)table[calls.slots.begin_inline]) &&
           leaf_does_nothing((uintptr_t)table[calls.slots.record_call_site]) &&
           leaf_returns_constant((uintptr_t)table[calls.slots.get_architecture]);
}

static void table_prepare(void)
{
    calls.disproved = !table_read_and_prove(calls.first_seen);
    if (calls.disproved)
        return;
    ComSlot *table = calls.table + PREFIX_SLOTS;
    table[calls.slots.get_attributes] = (ComSlot)on_get_attributes;
    table[calls.slots.get_call] = (ComSlot)on_get_call;
    table[calls.slots.set_attributes] = (ComSlot)on_set_attributes;
    table[calls.slots.report_inline] = (ComSlot)on_report_inline;
    table[calls.slots.report_tree] = (ComSlot)on_report_tree;
    table[calls.slots.reserve_unwind] = (ComSlot)on_reserve_unwind;
    table[calls.slots.get_profile] = (ComSlot)on_get_profile;
    table[calls.slots.alloc_profile] = (ComSlot)on_alloc_profile;
    table[calls.slots.get_flags] = (ComSlot)on_get_flags;
    calls.own = calls.first_seen;
}

bool jit_calls_intercept(JitInfo *info)
{
    const ComSlot *unseen = NULL, *ours = calls.table + PREFIX_SLOTS;
    if (!calls.first_seen)
        atomic_compare_exchange_strong(&calls.first_seen, &unseen, info->slots);
    pthread_once(&calls.once, table_prepare);
    if (info->slots == calls.own)
        info->slots = ours;
    return info->slots == ours;
}

bool jit_calls_are_recognised(void)
{
    return !calls.disproved;
}
