/* Open addressing with linear probing, at most half full. */
#include "id_set.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256
};

static size_t id_set_slot(const IdSet *set, uint64_t id)
{
    size_t slot = (size_t)(id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (set->capacity - 1);
    while (set->slots[slot] && set->slots[slot] != id)
        slot = (slot + 1) & (set->capacity - 1);
    return slot;
}

bool id_set_has(const IdSet *set, uint64_t id)
{
    return set->capacity && set->slots[id_set_slot(set, id)];
}

/* Moves every id but `except` into a new table. */
static bool id_set_rebuild(IdSet *set, size_t capacity, uint64_t except)
{
    IdSet fresh = {.slots = calloc(capacity, sizeof(uint64_t)), .capacity = capacity};
    if (!fresh.slots)
        return false;
    for (size_t i = 0; i < set->capacity; i++) {
        if (set->slots[i] && set->slots[i] != except) {
            fresh.slots[id_set_slot(&fresh, set->slots[i])] = set->slots[i];
            fresh.count++;
        }
    }
    free(set->slots);
    *set = fresh;
    return true;
}

void id_set_add(IdSet *set, uint64_t id)
{
    if (!id || id_set_has(set, id))
        return;
    if (set->count >= set->capacity / 2 &&
        !id_set_rebuild(set, set->capacity ? set->capacity * 2 : FIRST_CAPACITY, 0))
        return;
    set->slots[id_set_slot(set, id)] = id;
    set->count++;
}

void id_set_remove(IdSet *set, uint64_t id)
{
    if (id_set_has(set, id) && !id_set_rebuild(set, set->capacity, id))
        id_set_clear(set);
}

void id_set_clear(IdSet *set)
{
    free(set->slots);
    *set = (IdSet){0};
}
