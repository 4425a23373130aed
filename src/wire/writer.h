/* A growing buffer of bytes, the counterpart of Cursor. `Writer writer = {0}` is an empty one.
 *
 * Running out of memory is sticky, not fatal, because the agent must never abort its host: it
 * sets `failed`, and later writes do nothing. */
#pragma once

#include "wire/cursor.h"

typedef struct {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} Writer;

/* Frees the bytes and leaves an empty writer. */
void writer_clear(Writer *writer);
/* Declares a writer that is cleared at the end of its scope: `WRITER_AUTO(body);` */
#define WRITER_AUTO(name) __attribute__((cleanup(writer_clear))) Writer name = {0}

/* Empties the writer and forgets a failure, but keeps its memory. */
void writer_reset(Writer *writer);
/* Removes the first `size` bytes. */
void writer_consume(Writer *writer, size_t size);
/* Appends `size` bytes for the caller to fill; NULL on failure. */
uint8_t *writer_extend(Writer *writer, size_t size);

void writer_bytes(Writer *writer, const void *bytes, size_t size);
void writer_u8(Writer *writer, uint8_t value);
void writer_u16(Writer *writer, uint16_t value);
void writer_u32(Writer *writer, uint32_t value);
void writer_u64(Writer *writer, uint64_t value);
void writer_i32(Writer *writer, int32_t value);
void writer_varint(Writer *writer, uint64_t value);
/* With its terminator. NULL is written as "". */
void writer_string(Writer *writer, const char *text);
/* Overwrites a value written earlier, such as a length. */
void writer_patch_u32(Writer *writer, size_t offset, uint32_t value);

/* For building text where there is no GLib. These append no terminator. */
void writer_text(Writer *writer, const char *text);
void writer_format(Writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends UTF-16 code units as UTF-8. A lone surrogate becomes U+FFFD. */
void writer_from_utf16(Writer *writer, Cursor units);
/* The contents as a string, valid until the next write; "" after a failure. */
const char *writer_as_text(Writer *writer);
