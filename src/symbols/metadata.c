/* Finds the streams, lays out the tables, and reads cells. */
#include "symbols/metadata.h"

#include <string.h>

#include "host/error.h"
#include "host/order.h"

enum {
    METADATA_MAGIC = 0x424a5342, /* "BSJB" */
    ROOT_VERSIONS_SIZE = 8,
    TABLES_VERSIONS_SIZE = 6,
    WIDE_STRINGS = 0x01,
    WIDE_GUIDS = 0x02,
    WIDE_BLOBS = 0x04,
    EXTRA_HEADER_WORD = 0x40,
    NARROW_BITS = 16,
};

/* What decides the width of cells. A PDB refers to rows of tables that only its assembly has. */
typedef struct {
    uint32_t counts[TABLE_COUNT];
    uint8_t heap_flags;
} Widths;

static void read_counts(Cursor *cursor, uint64_t present, uint32_t *counts)
{
    for (int table = 0; table < TABLE_COUNT; table++)
        if (present >> table & 1)
            counts[table] = cursor_u32(cursor);
}

static bool read_pdb_stream(Metadata *metadata, Cursor stream, Widths *widths)
{
    metadata->pdb_id = cursor_bytes(&stream, METADATA_PDB_ID_SIZE);
    cursor_u32(&stream); /* the entry point */
    uint64_t present = cursor_u64(&stream);
    read_counts(&stream, present, widths->counts);
    return !stream.failed;
}

static bool cell_is_wide(const Widths *widths, CellType type)
{
    switch (type) {
    case CELL_U32:
        return true;
    case CELL_STRING:
        return widths->heap_flags & WIDE_STRINGS;
    case CELL_GUID:
        return widths->heap_flags & WIDE_GUIDS;
    case CELL_BLOB:
        return widths->heap_flags & WIDE_BLOBS;
    default:
        break;
    }
    CellTargets targets = schema_cell_targets(type);
    for (int i = 0; i < targets.count; i++)
        if (widths->counts[targets.tables[i]] >> (NARROW_BITS - targets.tag_bits))
            return true;
    return false;
}

static bool lay_out_table(MetadataRows *rows, int table, const Widths *widths, Cursor *stream)
{
    uint8_t size = 0;
    for (int position = 0; position < METADATA_MAX_COLUMNS; position++) {
        CellType type = schema_cell_type(METADATA_COLUMN(table, position));
        if (type != CELL_ABSENT)
            size += cell_is_wide(widths, type) ? sizeof(uint32_t) : sizeof(uint16_t);
        rows->offsets[position + 1] = size;
    }
    rows->count = widths->counts[table];
    rows->bytes = cursor_take(stream, (uint64_t)rows->count * size);
    return size > 0 && rows->count <= TOKEN_MAX_ROW;
}

static bool read_tables(Metadata *metadata, Cursor stream, Widths *widths)
{
    cursor_skip(&stream, TABLES_VERSIONS_SIZE);
    widths->heap_flags = cursor_u8(&stream);
    cursor_u8(&stream); /* reserved */
    uint64_t present = cursor_u64(&stream);
    cursor_u64(&stream); /* which tables are sorted */
    read_counts(&stream, present, widths->counts);
    if (widths->heap_flags & EXTRA_HEADER_WORD)
        cursor_u32(&stream);

    for (int table = 0; table < TABLE_COUNT; table++)
        if (present >> table & 1 &&
            !lay_out_table(&metadata->tables[table], table, widths, &stream))
            return false;
    return !stream.failed;
}

static bool read_streams(Metadata *metadata, Cursor root, Cursor *tables, Widths *widths)
{
    cursor_skip(&root, ROOT_VERSIONS_SIZE);
    cursor_skip(&root, cursor_u32(&root)); /* the runtime's version, as text */
    cursor_u16(&root);                     /* flags */
    for (uint16_t count = cursor_u16(&root); count > 0; count--) {
        uint32_t offset = cursor_u32(&root);
        Cursor stream = cursor_slice(&root, offset, cursor_u32(&root));
        const char *name = cursor_string(&root);
        cursor_align(&root, sizeof(uint32_t));
        if (root.failed || stream.failed)
            return false;

        if (g_str_equal(name, "#~") || g_str_equal(name, "#-"))
            *tables = stream;
        else if (g_str_equal(name, "#Strings"))
            metadata->strings = stream;
        else if (g_str_equal(name, "#US"))
            metadata->user_strings = stream;
        else if (g_str_equal(name, "#Blob"))
            metadata->blobs = stream;
        else if (g_str_equal(name, "#GUID"))
            metadata->guids = stream;
        else if (g_str_equal(name, "#Pdb") && !read_pdb_stream(metadata, stream, widths))
            return false;
    }
    return !root.failed;
}

bool metadata_parse(Metadata *metadata, Cursor bytes, GError **error)
{
    memset(metadata, 0, sizeof *metadata);
    Widths widths = {0};
    Cursor tables = {0};
    if (cursor_u32(&bytes) != METADATA_MAGIC)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "it holds no .NET metadata");
    if (!read_streams(metadata, bytes, &tables, &widths))
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "its metadata is cut short or damaged");
    if (!read_tables(metadata, tables, &widths))
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "its metadata tables are damaged");
    return true;
}

uint32_t metadata_count(const Metadata *metadata, MetadataTable table)
{
    return metadata->tables[table].count;
}

bool metadata_has(const Metadata *metadata, uint32_t token)
{
    uint32_t row = token_row(token);
    return row >= 1 && row <= metadata_count(metadata, token_table(token));
}

static const MetadataRows *column_rows(const Metadata *metadata, MetadataColumn column)
{
    return &metadata->tables[column / METADATA_MAX_COLUMNS];
}

uint32_t metadata_number(const Metadata *metadata, MetadataColumn column, uint32_t row)
{
    const MetadataRows *rows = column_rows(metadata, column);
    if (row < 1 || row > rows->count)
        return 0;
    const uint8_t *offset = &rows->offsets[column % METADATA_MAX_COLUMNS];
    uint64_t row_start = (uint64_t)(row - 1) * rows->offsets[METADATA_MAX_COLUMNS];
    Cursor cell = cursor_slice(&rows->bytes, row_start + offset[0], offset[1] - offset[0]);
    return cell.size == sizeof(uint32_t) ? cursor_u32(&cell) : cursor_u16(&cell);
}

uint32_t metadata_token(const Metadata *metadata, MetadataColumn column, uint32_t row)
{
    CellTargets targets = schema_cell_targets(schema_cell_type(column));
    uint32_t value = metadata_number(metadata, column, row);
    uint32_t tag = value & ((1U << targets.tag_bits) - 1);
    return tag < targets.count ? token_make(targets.tables[tag], value >> targets.tag_bits) : 0;
}

const char *metadata_string(const Metadata *metadata, MetadataColumn column, uint32_t row)
{
    Cursor text = cursor_from(&metadata->strings, metadata_number(metadata, column, row));
    return cursor_string(&text);
}

Cursor metadata_heap_entry(const Cursor *heap, uint32_t offset)
{
    Cursor entry = cursor_from(heap, offset);
    uint32_t size = cursor_compressed(&entry);
    return cursor_take(&entry, size);
}

Cursor metadata_blob(const Metadata *metadata, MetadataColumn column, uint32_t row)
{
    return metadata_heap_entry(&metadata->blobs, metadata_number(metadata, column, row));
}

const uint8_t *metadata_guid(const Metadata *metadata, MetadataColumn column, uint32_t row)
{
    uint64_t index = metadata_number(metadata, column, row);
    if (index == 0)
        return NULL;
    Cursor guid = cursor_from(&metadata->guids, (index - 1) * METADATA_GUID_SIZE);
    return cursor_bytes(&guid, METADATA_GUID_SIZE);
}

/* The first row of a sorted column whose number is at least `value`; past the last if none. */
static uint32_t lower_bound(const Metadata *metadata, MetadataColumn column, uint32_t value)
{
    return 1 + COUNT_WHILE(column_rows(metadata, column)->count, i,
                           metadata_number(metadata, column, i + 1) < value);
}

uint32_t metadata_find(const Metadata *metadata, MetadataColumn column, uint32_t token,
                       uint32_t *first)
{
    CellTargets targets = schema_cell_targets(schema_cell_type(column));
    *first = 0;
    for (uint32_t tag = 0; tag < targets.count; tag++) {
        if (targets.tables[tag] == token_table(token)) {
            uint32_t value = token_row(token) << targets.tag_bits | tag;
            *first = lower_bound(metadata, column, value);
            uint32_t end = lower_bound(metadata, column, value + 1);
            return end > *first ? end - *first : 0;
        }
    }
    return 0;
}

uint32_t metadata_declaring_type(const Metadata *metadata, uint32_t token)
{
    /* A type owns the members from its first up to the next type's first. */
    MetadataColumn column =
        token_table(token) == TABLE_FIELD ? TYPE_DEF_FIRST_FIELD : TYPE_DEF_FIRST_METHOD;
    return token_make(TABLE_TYPE_DEF, lower_bound(metadata, column, token_row(token) + 1) - 1);
}

uint32_t metadata_generic_definition(const Metadata *metadata, uint32_t token)
{
    if (token_table(token) != TABLE_METHOD_SPEC)
        return token;
    return metadata_token(metadata, METHOD_SPEC_METHOD, token_row(token));
}
