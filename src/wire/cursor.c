/* Every read goes through cursor_bytes, which holds the one bounds check. */
#include "wire/cursor.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "integers are copied as they lie");

static const uint8_t nothing[1];

Cursor cursor_make(const void *data, size_t size)
{
    return (Cursor){.data = data ? data : nothing, .size = data ? size : 0};
}

static Cursor cursor_make_failed(void)
{
    return (Cursor){.data = nothing, .failed = true};
}

Cursor cursor_slice(const Cursor *whole, uint64_t offset, uint64_t size)
{
    if (whole->failed || offset > whole->size || size > whole->size - offset)
        return cursor_make_failed();
    return cursor_make(whole->data ? whole->data + offset : NULL, (size_t)size);
}

Cursor cursor_from(const Cursor *whole, uint64_t offset)
{
    return cursor_slice(whole, offset, offset <= whole->size ? whole->size - offset : 0);
}

Cursor cursor_take(Cursor *cursor, uint64_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return bytes ? cursor_make(bytes, (size_t)size) : cursor_make_failed();
}

size_t cursor_remaining(const Cursor *cursor)
{
    return cursor->failed ? 0 : cursor->size - cursor->offset;
}

void cursor_fail(Cursor *cursor)
{
    cursor->failed = true;
}

void cursor_seek(Cursor *cursor, uint64_t offset)
{
    if (offset > cursor->size)
        cursor_fail(cursor);
    else
        cursor->offset = (size_t)offset;
}

void cursor_skip(Cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

void cursor_align(Cursor *cursor, size_t alignment)
{
    cursor_skip(cursor, (alignment - cursor->offset % alignment) % alignment);
}

const uint8_t *cursor_bytes(Cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->size - cursor->offset) {
        cursor_fail(cursor);
        return NULL;
    }
    const uint8_t *bytes = cursor->data ? cursor->data + cursor->offset : nothing;
    cursor->offset += (size_t)size;
    return bytes;
}

const void *cursor_array(Cursor *cursor, uint64_t count, size_t element_size)
{
    uint64_t size = 0;
    if (__builtin_mul_overflow(count, element_size, &size))
        cursor_fail(cursor);
    return cursor_bytes(cursor, size);
}

void cursor_copy(Cursor *cursor, void *destination, size_t size)
{
    const uint8_t *bytes = cursor_bytes(cursor, size);
    if (size == 0)
        return;
    if (bytes)
        memcpy(destination, bytes, size);
    else
        memset(destination, 0, size);
}

#define DEFINE_READER(name, type)                                                                  \
    type name(Cursor *cursor)                                                                      \
    {                                                                                              \
        type value = 0;                                                                            \
        cursor_copy(cursor, &value, sizeof value);                                                 \
        return value;                                                                              \
    }

DEFINE_READER(cursor_u8, uint8_t)
DEFINE_READER(cursor_u16, uint16_t)
DEFINE_READER(cursor_u32, uint32_t)
DEFINE_READER(cursor_u64, uint64_t)
DEFINE_READER(cursor_i32, int32_t)
DEFINE_READER(cursor_f64, double)

uint64_t cursor_varint(Cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return cursor->failed ? 0 : value;
    }
    cursor_fail(cursor);
    return 0;
}

uint32_t cursor_compressed(Cursor *cursor)
{
    uint32_t value = cursor_u8(cursor);
    if (value < 0x80)
        return value;
    if (value >= 0xe0)
        cursor_fail(cursor);
    int more = value < 0xc0 ? 1 : 3;
    value &= 0x3f;
    while (more-- > 0)
        value = value << 8 | cursor_u8(cursor);
    return cursor->failed ? 0 : value;
}

const char *cursor_string(Cursor *cursor)
{
    size_t left = cursor_remaining(cursor);
    size_t length = left ? strnlen((const char *)cursor->data + cursor->offset, left) : 0;
    const uint8_t *bytes = cursor_bytes(cursor, (uint64_t)length + 1);
    return bytes ? (const char *)bytes : "";
}

Cursor cursor_utf16(Cursor *cursor)
{
    size_t start = cursor->offset;
    while (cursor_u16(cursor) != 0) {
    }
    return cursor_slice(cursor, start, cursor->offset - start - sizeof(uint16_t));
}
