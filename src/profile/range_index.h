/* Finds what held an address at a time, among ranges that come and go and reuse addresses.
 * A search looks only at the ranges near its address, whatever their sizes and their number.
 * All indexes belong to one thread. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct RangeIndex RangeIndex;

RangeIndex *range_index_new(void);
void range_index_free(RangeIndex *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RangeIndex, range_index_free)

/* `value` holds [start, start + size) from `time` on, until a later range covers the address. */
void range_index_add(RangeIndex *index, uint64_t start, uint64_t size, uint64_t time, void *value);

/* The latest range over `address` that was added for `time` or before, or NULL. */
void *range_index_find(const RangeIndex *index, uint64_t address, uint64_t time);
