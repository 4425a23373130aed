#include "jit/profile.h"

#include <stdlib.h>

/* The low bits of a row's kind say what its items are (corjit.h, MarshalMask). */
enum {
    ITEM_MASK = 0xf,
    ITEM_NONE = 0,
    ITEM_32_BITS = 1,
    ITEM_64_BITS = 2, /* Types and methods are as wide. */
};

static size_t item_size(const PgoRow *row)
{
    int item = row->kind & ITEM_MASK;
    return item == ITEM_NONE ? 0 : item == ITEM_32_BITS ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* Item by item, so that no type that is being written is read in halves. */
uint8_t *profile_copy(const PgoRow *rows, uint32_t row_count, const uint8_t *data)
{
    size_t size = 1;
    for (const PgoRow *row = rows; row < rows + row_count; row++) {
        size_t end = row->offset + (size_t)row->count * item_size(row);
        size = end > size ? end : size;
    }
    uint8_t *copy = calloc(1, size);
    for (const PgoRow *row = rows; copy && row < rows + row_count; row++) {
        for (int32_t i = 0; i < row->count; i++) {
            size_t at = row->offset + (size_t)i * item_size(row);
            if (item_size(row) == sizeof(uint32_t))
                *(uint32_t *)(copy + at) = *(const volatile uint32_t *)(data + at);
            else if (item_size(row))
                *(uint64_t *)(copy + at) = *(const volatile uint64_t *)(data + at);
        }
    }
    return copy;
}

uint64_t profile_count(const PgoRow *row, const uint8_t *data)
{
    int item = row->count == 1 ? row->kind & ITEM_MASK : ITEM_NONE;
    if (item == ITEM_32_BITS)
        return *(const volatile uint32_t *)(data + row->offset);
    return item == ITEM_64_BITS ? *(const volatile uint64_t *)(data + row->offset) : 0;
}
