/* A set of non-zero 64-bit ids. `IdSet set = {0}` is an empty one. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t *slots;
    size_t capacity, count;
} IdSet;

bool id_set_has(const IdSet *set, uint64_t id);
/* Without memory the id is left out. */
void id_set_add(IdSet *set, uint64_t id);
void id_set_remove(IdSet *set, uint64_t id);
void id_set_clear(IdSet *set);
