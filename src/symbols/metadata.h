/*
 * ECMA-335 metadata (II.22 and II.24): tables of fixed-size rows, whose cells are numbers, rows of
 * other tables, or offsets into heaps of strings, blobs and GUIDs. Assemblies, portable PDBs and
 * ReadyToRun manifests all hold one. Nothing is copied: a cell is read when it is asked for.
 *
 * Rows count from 1, and a token is a table number over a 24-bit row. A row that does not exist
 * reads as 0, "" or a failed cursor, so a chain of look-ups needs one check at its end.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "symbols/metadata_schema.h"
#include "wire/cursor.h"

enum {
    METADATA_PDB_ID_SIZE = 20
};

typedef struct {
    Cursor bytes;
    uint32_t count;
    uint8_t offsets[METADATA_MAX_COLUMNS + 1]; /* of each column; the last is the row's size */
} MetadataRows;

/* It borrows the bytes that it was parsed from. */
typedef struct {
    Cursor strings, user_strings, blobs, guids;
    const uint8_t *pdb_id; /* NULL unless this is a PDB */
    MetadataRows tables[TABLE_COUNT];
} Metadata;

static inline uint32_t token_make(MetadataTable table, uint32_t row)
{
    return (uint32_t)table << TOKEN_ROW_BITS | (row <= TOKEN_MAX_ROW ? row : 0);
}

static inline MetadataTable token_table(uint32_t token)
{
    return MIN(token >> TOKEN_ROW_BITS, TABLE_NONE);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & TOKEN_MAX_ROW;
}

bool metadata_parse(Metadata *metadata, Cursor bytes, GError **error);

uint32_t metadata_count(const Metadata *metadata, MetadataTable table);
bool metadata_has(const Metadata *metadata, uint32_t token);

uint32_t metadata_number(const Metadata *metadata, MetadataColumn column, uint32_t row);
/* For a column that refers to rows, whether of one table or of several. */
uint32_t metadata_token(const Metadata *metadata, MetadataColumn column, uint32_t row);
const char *metadata_string(const Metadata *metadata, MetadataColumn column, uint32_t row);
Cursor metadata_blob(const Metadata *metadata, MetadataColumn column, uint32_t row);
/* NULL for none. */
const uint8_t *metadata_guid(const Metadata *metadata, MetadataColumn column, uint32_t row);

/* The length-prefixed entry at an offset of the blob or user-string heap. */
Cursor metadata_heap_entry(const Cursor *heap, uint32_t offset);

/*
 * In a table sorted by this column, the rows that refer to `token`: how many, from *first. Its
 * cost is logarithmic, however many there are.
 */
uint32_t metadata_find(const Metadata *metadata, MetadataColumn column, uint32_t token,
                       uint32_t *first);
/* The TypeDef token that declares a MethodDef or Field token. */
uint32_t metadata_declaring_type(const Metadata *metadata, uint32_t token);
/* The MethodDef or MemberRef that a MethodSpec instantiates; any other token as it is. */
uint32_t metadata_generic_definition(const Metadata *metadata, uint32_t token);
