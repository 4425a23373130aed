/* A bounds-checked reader over bytes that someone else wrote.
 *
 * Failure is sticky: a read past the end sets `failed`, and that read and every later one yields
 * zero, NULL or "". So a parser reads a whole record and checks once. A loop whose count comes
 * from the input must check as it goes. Integers are little-endian. A cursor owns nothing, and is
 * copied by value. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
    size_t offset;
    bool failed;
} Cursor;

Cursor cursor_make(const void *data, size_t size);

/* A cursor over part of `whole`, counted from its start; a failed one if that does not fit. */
Cursor cursor_slice(const Cursor *whole, uint64_t offset, uint64_t size);
/* The same, from `offset` to the end. */
Cursor cursor_from(const Cursor *whole, uint64_t offset);
/* A cursor over the next `size` bytes, which are consumed. */
Cursor cursor_take(Cursor *cursor, uint64_t size);

/* Bytes left: none after a failure. */
size_t cursor_remaining(const Cursor *cursor);
void cursor_fail(Cursor *cursor);
void cursor_seek(Cursor *cursor, uint64_t offset);
void cursor_skip(Cursor *cursor, uint64_t size);
/* Skips to the next offset that is a multiple of `alignment`. */
void cursor_align(Cursor *cursor, size_t alignment);

uint8_t cursor_u8(Cursor *cursor);
uint16_t cursor_u16(Cursor *cursor);
uint32_t cursor_u32(Cursor *cursor);
uint64_t cursor_u64(Cursor *cursor);
int32_t cursor_i32(Cursor *cursor);
double cursor_f64(Cursor *cursor);
/* LEB128. */
uint64_t cursor_varint(Cursor *cursor);
/* The compressed unsigned integer of ECMA-335 II.23.2. */
uint32_t cursor_compressed(Cursor *cursor);

/* The next `size` bytes, in place and not aligned; NULL on failure. */
const uint8_t *cursor_bytes(Cursor *cursor, uint64_t size);
/* The same for `count` elements, with no overflow. */
const void *cursor_array(Cursor *cursor, uint64_t count, size_t element_size);
/* Copies the next `size` bytes; zeros on failure. */
void cursor_copy(Cursor *cursor, void *destination, size_t size);
/* A NUL-terminated string, in place; "" on failure. Its encoding is not checked. */
const char *cursor_string(Cursor *cursor);
/* A cursor over the code units of a NUL-terminated UTF-16 string, without the terminator. */
Cursor cursor_utf16(Cursor *cursor);
