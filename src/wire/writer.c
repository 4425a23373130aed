/* Every write goes through writer_extend, which doubles the buffer as needed. */
#include "wire/writer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256
};

void writer_clear(Writer *writer)
{
    free(writer->data);
    *writer = (Writer){0};
}

void writer_reset(Writer *writer)
{
    writer->size = 0;
    writer->failed = false;
}

void writer_consume(Writer *writer, size_t size)
{
    size_t left = size < writer->size ? writer->size - size : 0;
    if (left > 0 && size > 0)
        memmove(writer->data, writer->data + size, left);
    writer->size = left;
}

static bool writer_grow(Writer *writer, size_t needed)
{
    size_t capacity = writer->capacity ? writer->capacity : FIRST_CAPACITY;
    while (capacity < needed)
        capacity *= 2;
    uint8_t *data = realloc(writer->data, capacity);
    if (!data)
        return false;
    writer->data = data;
    writer->capacity = capacity;
    return true;
}

uint8_t *writer_extend(Writer *writer, size_t size)
{
    if (writer->failed || size > SIZE_MAX / 4 - writer->size) {
        writer->failed = true;
        return NULL;
    }
    size_t needed = writer->size + size;
    if ((!writer->data || needed > writer->capacity) && !writer_grow(writer, needed)) {
        writer->failed = true;
        return NULL;
    }
    uint8_t *room = writer->data + writer->size;
    writer->size = needed;
    return room;
}

void writer_bytes(Writer *writer, const void *bytes, size_t size)
{
    uint8_t *room = size ? writer_extend(writer, size) : NULL;
    if (room)
        memcpy(room, bytes, size);
}

#define DEFINE_WRITER(name, type)                                                                  \
    void name(Writer *writer, type value)                                                          \
    {                                                                                              \
        writer_bytes(writer, &value, sizeof value);                                                \
    }

DEFINE_WRITER(writer_u8, uint8_t)
DEFINE_WRITER(writer_u16, uint16_t)
DEFINE_WRITER(writer_u32, uint32_t)
DEFINE_WRITER(writer_u64, uint64_t)
DEFINE_WRITER(writer_i32, int32_t)

void writer_varint(Writer *writer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        writer_u8(writer, (uint8_t)(value | 0x80));
    writer_u8(writer, (uint8_t)value);
}

void writer_string(Writer *writer, const char *text)
{
    writer_text(writer, text ? text : "");
    writer_u8(writer, 0);
}

void writer_patch_u32(Writer *writer, size_t offset, uint32_t value)
{
    if (!writer->failed && offset <= writer->size && writer->size - offset >= sizeof value)
        memcpy(writer->data + offset, &value, sizeof value);
}

void writer_text(Writer *writer, const char *text)
{
    writer_bytes(writer, text, strlen(text));
}

void writer_format(Writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        writer->failed = true;
        return;
    }
    writer_bytes(writer, text, (size_t)length);
    free(text);
}

static uint32_t utf16_next(Cursor *units)
{
    uint32_t first = cursor_u16(units);
    if (first < 0xd800 || first > 0xdfff)
        return first;
    Cursor ahead = *units;
    uint32_t second = cursor_u16(&ahead);
    if (first > 0xdbff || second < 0xdc00 || second > 0xdfff)
        return 0xfffd;
    *units = ahead;
    return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
}

/* libc converts only through the host's locale or by loading iconv modules into the host. */
void writer_from_utf16(Writer *writer, Cursor units)
{
    static const uint8_t lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    while (cursor_remaining(&units) >= sizeof(uint16_t)) {
        uint32_t point = utf16_next(&units);
        int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        writer_u8(writer, (uint8_t)(lead[more] | point >> (6 * more)));
        while (more-- > 0)
            writer_u8(writer, (uint8_t)(0x80 | (point >> (6 * more) & 0x3f)));
    }
}

const char *writer_as_text(Writer *writer)
{
    writer_u8(writer, 0);
    if (writer->failed)
        return "";
    writer->size--;
    return (const char *)writer->data;
}
