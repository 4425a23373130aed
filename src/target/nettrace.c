/* After NetTraceFormat_v5.md in microsoft/perfview. The stream is a list of tagged objects.
 * Metadata blocks give each kind of event a number, and event blocks use those numbers. In both, an
 * event's header lists only the fields that differ from the previous event's. */
#include "target/nettrace.h"

#include "wire/writer.h"

#include <glib.h>
#include <string.h>

#define SIGNATURE "Nettrace\x14\0\0\0!FastSerialization.1"

enum {
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6
};
enum {
    TRACE_OBJECT_SIZE = 48,
    BLOCK_ALIGNMENT = 4,
    BLOCK_COMPRESSED = 1,
    ACTIVITY_SIZE = 16
};
enum {
    HAS_KIND = 1 << 0,
    HAS_CAPTURE = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_STACK = 1 << 3,
    HAS_ACTIVITY = 1 << 4,
    HAS_RELATED_ACTIVITY = 1 << 5,
    HAS_SIZE = 1 << 7,
};

typedef struct {
    const char *provider;
    GHashTable *event_ids; /* By kind, for that provider alone. */
    NettraceVisitor visit;
    void *data;
} Reader;

typedef struct {
    uint32_t kind;
    uint64_t size;
} EventHeader;

static Cursor event_read(Cursor *block, EventHeader *header)
{
    uint8_t has = cursor_u8(block);
    if (has & HAS_KIND)
        header->kind = (uint32_t)cursor_varint(block);
    /* The capture is a sequence number, a thread and a processor. The time is always there. */
    int unused = (has & HAS_CAPTURE ? 3 : 0) + !!(has & HAS_THREAD) + !!(has & HAS_STACK) + 1;
    while (unused-- > 0)
        cursor_varint(block);
    cursor_skip(block, has & HAS_ACTIVITY ? ACTIVITY_SIZE : 0);
    cursor_skip(block, has & HAS_RELATED_ACTIVITY ? ACTIVITY_SIZE : 0);
    if (has & HAS_SIZE)
        header->size = cursor_varint(block);
    return cursor_take(block, header->size);
}

static void kind_learn(Reader *reader, Cursor payload)
{
    uint32_t kind = cursor_u32(&payload);
    WRITER_AUTO(provider);
    writer_from_utf16(&provider, cursor_utf16(&payload));
    uint32_t event_id = cursor_u32(&payload);
    if (!payload.failed && strcmp(writer_as_text(&provider), reader->provider) == 0)
        g_hash_table_insert(reader->event_ids, GUINT_TO_POINTER(kind), GUINT_TO_POINTER(event_id));
}

static bool block_read(Reader *reader, Cursor block, bool is_metadata)
{
    uint16_t header_size = cursor_u16(&block);
    if (!(cursor_u16(&block) & BLOCK_COMPRESSED))
        return false;
    cursor_seek(&block, header_size);
    EventHeader header = {0};
    while (cursor_remaining(&block) > 0) {
        Cursor payload = event_read(&block, &header);
        gpointer event_id = g_hash_table_lookup(reader->event_ids, GUINT_TO_POINTER(header.kind));
        if (is_metadata)
            kind_learn(reader, payload);
        else if (event_id && !payload.failed)
            reader->visit(GPOINTER_TO_UINT(event_id), payload, reader->data);
    }
    return !block.failed;
}

static bool bytes_are(Cursor bytes, const char *text, size_t size)
{
    return bytes.size == size && memcmp(bytes.data, text, size) == 0;
}

#define BYTES_ARE(bytes, literal) bytes_are(bytes, literal, sizeof(literal) - 1)

static bool object_read(Reader *reader, Cursor *stream)
{
    uint8_t opening = cursor_u8(stream);
    if (opening != TAG_BEGIN || cursor_u8(stream) != TAG_NULL)
        return false;
    cursor_u64(stream); /* The type's version, and the oldest that can read it. */
    Cursor type = cursor_take(stream, cursor_u32(stream));
    if (cursor_u8(stream) != TAG_END)
        return false;
    if (BYTES_ARE(type, "Trace")) {
        cursor_skip(stream, TRACE_OBJECT_SIZE);
        return cursor_u8(stream) == TAG_END;
    }
    uint32_t size = cursor_u32(stream);
    cursor_align(stream, BLOCK_ALIGNMENT);
    Cursor block = cursor_take(stream, size);
    bool is_metadata = BYTES_ARE(type, "MetadataBlock");
    if ((is_metadata || BYTES_ARE(type, "EventBlock")) && !block_read(reader, block, is_metadata))
        return false;
    return cursor_u8(stream) == TAG_END;
}

bool nettrace_read(Cursor stream, const char *provider, NettraceVisitor visit, void *data)
{
    if (!BYTES_ARE(cursor_take(&stream, sizeof SIGNATURE - 1), SIGNATURE))
        return false;
    g_autoptr(GHashTable) event_ids = g_hash_table_new(NULL, NULL);
    Reader reader = {provider, event_ids, visit, data};
    uint8_t tag = 0;
    while ((tag = cursor_u8(&stream)) == TAG_BEGIN)
        if (!object_read(&reader, &stream))
            return false;
    return tag == TAG_NULL;
}
