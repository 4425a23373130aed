/* The ICorJitInfo of each compilation is given a copy of its table, in which the query for PGO data
 * is ours. That slot's number changes between versions, but its distance from a method that can be
 * recognised does not (corjit.h). Where that fails, the replay simply stays as it is. */
#include "replay.h"

#include "agent.h"

#include <string.h>

enum {
    FIRST_MAJOR = 9, /* whose JIT asks whether Dynamic PGO is on */
    LAST_MAJOR = 10,
    SET_ATTRIBUTES_SLOT = 3,    /* setMethodAttribs, in those versions */
    ATTRIBUTE_NEVER_INLINE = 1, /* CORINFO_FLG_BAD_INLINEE */
    /* allocPgoInstrumentationBySchema, recordCallSite, recordRelocation, getRelocTypeHint */
    SLOTS_BETWEEN = 4,
    /* ICorJitInfo has more than this before its own methods begin. */
    LOWEST_SLOT = 150,
    /* Room for the methods that the runtime's class adds after the interface's. */
    TRAILING_SLOTS = 32,
};

typedef enum {
    PGO_SOURCE_DYNAMIC = 2,
    PGO_SOURCE_TEXT = 4
} PgoSource;

/* getPgoInstrumentationResults */
typedef HResult PgoQuery(void *self, void *method, void **schema, uint32_t *count, uint8_t **data,
                         PgoSource *source, bool *dynamic);

static HResult query_as_live(void *self, void *method, void **schema, uint32_t *count,
                             uint8_t **data, PgoSource *source, bool *dynamic)
{
    PgoQuery *query = (PgoQuery *)agent.replay.original[agent.replay.query_slot];
    HResult result = query(self, method, schema, count, data, source, dynamic);
    *dynamic = true;
    if (*source == PGO_SOURCE_TEXT)
        *source = PGO_SOURCE_DYNAMIC;
    return result;
}

static void set_passing_attributes(void *self, void *method, uint32_t attributes)
{
    typedef void SetAttributes(void *self, void *method, uint32_t attributes);
    if (attributes != ATTRIBUTE_NEVER_INLINE)
        ((SetAttributes *)agent.replay.original[SET_ATTRIBUTES_SLOT])(self, method, attributes);
}

static void replay_prepare(void)
{
    Replay *replay = &agent.replay;
    uintptr_t original = replay->first_seen, *slots = replay->table + REPLAY_PREFIX_SLOTS;
    if (agent.runtime_major < FIRST_MAJOR || agent.runtime_major > LAST_MAJOR ||
        !memory_read(original - REPLAY_PREFIX_SLOTS * sizeof(uintptr_t), replay->table,
                     sizeof replay->table))
        return;
    for (unsigned slot = LOWEST_SLOT; slot < REPLAY_SLOTS - TRAILING_SLOTS; slot++) {
        if (replay_is_architecture_query(slots[slot])) {
            replay->query_slot = slot - SLOTS_BETWEEN - 1;
            replay->original = (const uintptr_t *)original;
            slots[replay->query_slot] = (uintptr_t)query_as_live;
            memcpy(replay->forgetful, replay->table, sizeof replay->table);
            replay->forgetful[REPLAY_PREFIX_SLOTS + SET_ATTRIBUTES_SLOT] =
                (uintptr_t)set_passing_attributes;
            return;
        }
    }
}

void replay_adjust(void *jit_info, bool other_settings)
{
    Replay *replay = &agent.replay;
    const uintptr_t **table = jit_info;
    uintptr_t unseen = 0;
    atomic_compare_exchange_strong(&replay->first_seen, &unseen, (uintptr_t)*table);
    pthread_once(&replay->once, replay_prepare);
    if (*table == replay->original)
        *table = (other_settings ? replay->forgetful : replay->table) + REPLAY_PREFIX_SLOTS;
}
