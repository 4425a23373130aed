/* Thin wrappers over GMappedFile and zlib. */
#include "symbols/bytes.h"

#define ZLIB_CONST
#include <zlib.h>

#include "host/error.h"

enum {
    RAW_DEFLATE_WINDOW = -MAX_WBITS, /* negative: no zlib header */
    DEFAULT_MEMORY_LEVEL = 8,
    MAX_DEFLATE_RATIO = 1032,
};

GBytes *bytes_map_file(const char *path, GError **error)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "there is no such file");
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

Cursor bytes_cursor(GBytes *bytes)
{
    return cursor_make(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

static bool inflate_exactly(z_stream *stream)
{
    if (inflateInit2(stream, RAW_DEFLATE_WINDOW) != Z_OK)
        return false;
    bool exact = inflate(stream, Z_FINISH) == Z_STREAM_END && stream->avail_out == 0;
    inflateEnd(stream);
    return exact;
}

GBytes *bytes_inflate(Cursor deflated, uint32_t size, GError **error)
{
    if (size > BYTES_MAX_INFLATED) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it would unpack to more than 1 GiB");
        return NULL;
    }
    uint32_t available = (uint32_t)MIN(cursor_remaining(&deflated), UINT32_MAX);
    if (size / MAX_DEFLATE_RATIO <= available) {
        g_autofree uint8_t *data = g_malloc(size + 1); /* never NULL, which zlib refuses */
        z_stream stream = {.next_in = cursor_bytes(&deflated, available),
                           .avail_in = available,
                           .next_out = data,
                           .avail_out = size};
        if (inflate_exactly(&stream))
            return g_bytes_new_take(g_steal_pointer(&data), size);
    }
    error_set(error, JITSCOPE_ERROR_DAMAGED, "its compressed data is damaged");
    return NULL;
}

void bytes_deflate(GByteArray *out, const void *data, uint32_t size)
{
    z_stream stream = {.next_in = data, .avail_in = size};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, RAW_DEFLATE_WINDOW,
                     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory"); /* as every GLib allocation does */
    guint start = out->len;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    g_byte_array_set_size(out, start + stream.avail_out);
    stream.next_out = out->data + start;
    deflate(&stream, Z_FINISH);
    g_byte_array_set_size(out, start + (guint)stream.total_out);
    deflateEnd(&stream);
}
