/* The "Native Format" chapter of the ReadyToRun format. */
#include "symbols/native_format.h"

#include <limits.h>

enum {
    MAX_PACKED_BYTES = 4,
    HEADER_WIDTH_BITS = 2, /* both headers end in the log of their index entries' size */
    ARRAY_BLOCK_SIZE = 16,
    NODE_HAS_LEFT = 0x1,
    NODE_HAS_RIGHT = 0x2,
    NODE_FLAG_BITS = 2,
    MAX_BUCKET_BITS = 31,
};

/* The trailing ones of the first byte count the bytes that follow. *bits gets the value's width. */
static uint32_t read_integer(Cursor *cursor, unsigned *bits)
{
    uint32_t packed = cursor_u8(cursor);
    unsigned size = (unsigned)__builtin_ctz(~packed) + 1;
    if (size > MAX_PACKED_BYTES) {
        *bits = sizeof(uint32_t) * CHAR_BIT;
        return cursor_u32(cursor);
    }
    for (unsigned i = 1; i < size; i++)
        packed |= (uint32_t)cursor_u8(cursor) << (i * CHAR_BIT);
    *bits = size * (CHAR_BIT - 1);
    return packed >> size;
}

uint32_t native_unsigned(Cursor *cursor)
{
    unsigned bits = 0;
    return read_integer(cursor, &bits);
}

static int64_t read_signed(Cursor *cursor)
{
    unsigned bits = 0;
    int64_t value = read_integer(cursor, &bits);
    return value >> (bits - 1) ? value - (INT64_C(1) << bits) : value;
}

/* Entry `position` of the index at the cursor, as an offset in the cursor. */
static uint64_t read_index(Cursor index, uint32_t header, uint64_t position)
{
    size_t base = index.offset;
    size_t width = (size_t)1 << (header & ((1U << HEADER_WIDTH_BITS) - 1));
    cursor_skip(&index, position * width);
    uint32_t offset = width == sizeof(uint8_t)    ? cursor_u8(&index)
                      : width == sizeof(uint16_t) ? cursor_u16(&index)
                                                  : cursor_u32(&index);
    return index.failed ? UINT64_MAX : base + offset;
}

uint32_t native_array_count(Cursor array)
{
    return native_unsigned(&array) >> HEADER_WIDTH_BITS;
}

/* Each block of 16 slots is a binary tree, walked by the bits of the index. */
Cursor native_array_get(Cursor array, uint32_t index)
{
    uint32_t header = native_unsigned(&array);
    if (index >= header >> HEADER_WIDTH_BITS)
        cursor_fail(&array);
    cursor_seek(&array, read_index(array, header, index / ARRAY_BLOCK_SIZE));

    for (uint32_t bit = ARRAY_BLOCK_SIZE / 2; bit > 0 && !array.failed; bit /= 2) {
        size_t start = array.offset;
        uint32_t node = native_unsigned(&array);
        uint32_t value = node >> NODE_FLAG_BITS;
        if (!(node & (NODE_HAS_LEFT | NODE_HAS_RIGHT))) {
            /* A subtree with one element names its slot, and the element follows. */
            if (value != index % ARRAY_BLOCK_SIZE)
                cursor_fail(&array);
            break;
        }
        if (!(node & (index & bit ? NODE_HAS_RIGHT : NODE_HAS_LEFT)))
            cursor_fail(&array);
        else if (index & bit)
            cursor_seek(&array, start + value);
    }
    return array;
}

/* The buckets lie end to end, so the first and last offsets in the index enclose all entries. */
NativeTableWalk native_table_walk(Cursor table)
{
    uint8_t header = cursor_u8(&table);
    unsigned bucket_bits = header >> HEADER_WIDTH_BITS;
    if (bucket_bits > MAX_BUCKET_BITS)
        return (NativeTableWalk){0};
    uint64_t end = read_index(table, header, UINT64_C(1) << bucket_bits);
    cursor_seek(&table, read_index(table, header, 0));
    return (NativeTableWalk){.entries = table, .end = end <= table.size ? end : 0};
}

bool native_table_next(NativeTableWalk *walk, Cursor *element)
{
    Cursor *entries = &walk->entries;
    if (entries->failed || entries->offset >= walk->end)
        return false;
    cursor_u8(entries); /* the low byte of its hash */
    int64_t origin = (int64_t)entries->offset;
    int64_t distance = read_signed(entries);
    *element = *entries;
    cursor_seek(element, (uint64_t)(origin + distance));
    return !entries->failed;
}
