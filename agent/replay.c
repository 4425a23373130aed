/* The ICorJitInfo of each compilation is given a copy of its table, in which the query for PGO data
 * is ours. That slot's number changes between versions, but its distance from a method that can be
 * recognised does not (corjit.h). Where that fails, the replay simply stays as it is. */
#include "replay.h"

#include "agent.h"

enum {
    FIRST_MAJOR_THAT_ASKS = 9, /* whether Dynamic PGO is on */
    LAST_MAJOR = 10,
    /* allocPgoInstrumentationBySchema, recordCallSite, recordRelocation, getRelocTypeHint */
    SLOTS_BETWEEN = 4,
    /* ICorJitInfo has more than this before its own methods begin. */
    LOWEST_SLOT = 150,
    /* Room for the methods that the runtime's class adds after the interface's. */
    TRAILING_SLOTS = 32,
};

typedef enum {
    PGO_SOURCE_UNKNOWN = 0,
    PGO_SOURCE_DYNAMIC = 2,
    PGO_SOURCE_TEXT = 4
} PgoSource;

/* getPgoInstrumentationResults */
typedef HResult PgoQuery(void *self, void *method, void **schema, uint32_t *count, uint8_t **data,
                         PgoSource *source, bool *dynamic);

/* PgoInstrumentationSchema */
typedef struct {
    size_t offset;
    int32_t kind, il_offset, count, other;
} Probe;

enum {
    PROBE_BLOCK_COUNT = 0x41
};

/* allocPgoInstrumentationBySchema, the slot after the query */
typedef HResult PgoAllocate(void *self, uintptr_t method, Probe *probes, uint32_t count,
                            uint8_t **data);

/* Asks for one counter that nothing will use. The method that gets it is the first that the process
 * compiles, as a rule Main. A dynamic method has an object of its own, and so does not do. */
static bool prime(void *jit_info, uintptr_t function)
{
    int32_t is_dynamic = true;
    clr_is_function_dynamic(agent.info, function, &is_dynamic);
    if (is_dynamic)
        return false;
    PgoAllocate *allocate = (PgoAllocate *)agent.replay.original[agent.replay.query_slot + 1];
    Probe probe = {.kind = PROBE_BLOCK_COUNT, .count = 1};
    uint8_t *counter;
    return allocate(jit_info, function, &probe, 1, &counter) == S_OK;
}

static HResult query_as_live(void *self, void *method, void **schema, uint32_t *count,
                             uint8_t **data, PgoSource *source, bool *dynamic)
{
    PgoQuery *query = (PgoQuery *)agent.replay.original[agent.replay.query_slot];
    HResult result = query(self, method, schema, count, data, source, dynamic);
    *dynamic = true;
    /* With Dynamic PGO off, live data can only be that counter, whose 0 would mean "never runs". */
    if (result == S_OK && *source == PGO_SOURCE_DYNAMIC) {
        *schema = *data = NULL;
        *count = 0;
        *source = PGO_SOURCE_UNKNOWN;
        return E_NOTIMPL;
    }
    if (*source == PGO_SOURCE_TEXT)
        *source = PGO_SOURCE_DYNAMIC;
    return result;
}

static void replay_prepare(void)
{
    Replay *replay = &agent.replay;
    uintptr_t original = replay->first_seen, *slots = replay->table + REPLAY_PREFIX_SLOTS;
    if (agent.runtime_major > LAST_MAJOR ||
        !memory_read(original - REPLAY_PREFIX_SLOTS * sizeof(uintptr_t), replay->table,
                     sizeof replay->table))
        return;
    for (unsigned slot = LOWEST_SLOT; slot < REPLAY_SLOTS - TRAILING_SLOTS; slot++) {
        if (replay_is_architecture_query(slots[slot])) {
            replay->query_slot = slot - SLOTS_BETWEEN - 1;
            replay->original = (const uintptr_t *)original;
            slots[replay->query_slot] = (uintptr_t)query_as_live;
            return;
        }
    }
}

void replay_adjust(void *jit_info, uintptr_t function)
{
    Replay *replay = &agent.replay;
    const uintptr_t **table = jit_info;
    uintptr_t unseen = 0;
    atomic_compare_exchange_strong(&replay->first_seen, &unseen, (uintptr_t)*table);
    pthread_once(&replay->once, replay_prepare);
    if (*table != replay->original)
        return;
    if (!replay->primed && prime(jit_info, function))
        replay->primed = true;
    if (agent.runtime_major >= FIRST_MAJOR_THAT_ASKS)
        *table = replay->table + REPLAY_PREFIX_SLOTS;
}
