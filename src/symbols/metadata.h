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

#include "wire/cursor.h"

typedef enum {
    TABLE_MODULE = 0x00,
    TABLE_TYPE_REF,
    TABLE_TYPE_DEF,
    TABLE_FIELD_PTR,
    TABLE_FIELD,
    TABLE_METHOD_PTR,
    TABLE_METHOD_DEF,
    TABLE_PARAM_PTR,
    TABLE_PARAM,
    TABLE_INTERFACE_IMPL,
    TABLE_MEMBER_REF,
    TABLE_CONSTANT,
    TABLE_CUSTOM_ATTRIBUTE,
    TABLE_FIELD_MARSHAL,
    TABLE_DECL_SECURITY,
    TABLE_CLASS_LAYOUT,
    TABLE_FIELD_LAYOUT = 0x10,
    TABLE_STAND_ALONE_SIG,
    TABLE_EVENT_MAP,
    TABLE_EVENT_PTR,
    TABLE_EVENT,
    TABLE_PROPERTY_MAP,
    TABLE_PROPERTY_PTR,
    TABLE_PROPERTY,
    TABLE_METHOD_SEMANTICS,
    TABLE_METHOD_IMPL,
    TABLE_MODULE_REF,
    TABLE_TYPE_SPEC,
    TABLE_IMPL_MAP,
    TABLE_FIELD_RVA,
    TABLE_ENC_LOG,
    TABLE_ENC_MAP,
    TABLE_ASSEMBLY = 0x20,
    TABLE_ASSEMBLY_PROCESSOR,
    TABLE_ASSEMBLY_OS,
    TABLE_ASSEMBLY_REF,
    TABLE_ASSEMBLY_REF_PROCESSOR,
    TABLE_ASSEMBLY_REF_OS,
    TABLE_FILE,
    TABLE_EXPORTED_TYPE,
    TABLE_MANIFEST_RESOURCE,
    TABLE_NESTED_CLASS,
    TABLE_GENERIC_PARAM,
    TABLE_METHOD_SPEC,
    TABLE_GENERIC_PARAM_CONSTRAINT,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG_INFORMATION,
    TABLE_LOCAL_SCOPE,
    TABLE_LOCAL_VARIABLE,
    TABLE_LOCAL_CONSTANT,
    TABLE_IMPORT_SCOPE,
    TABLE_STATE_MACHINE_METHOD,
    TABLE_CUSTOM_DEBUG_INFORMATION,
    TABLE_NONE = 0x3f, /* never has rows */
    TABLE_COUNT
} MetadataTable;

enum {
    METADATA_MAX_COLUMNS = 9,
    METADATA_GUID_SIZE = 16,
    TOKEN_ROW_BITS = 24,
    TOKEN_MAX_ROW = (1 << TOKEN_ROW_BITS) - 1,
};

#define METADATA_COLUMN(table, position) ((table)*METADATA_MAX_COLUMNS + (position))

/* The columns that we read. */
typedef enum {
    MODULE_MVID = METADATA_COLUMN(TABLE_MODULE, 2),
    TYPE_REF_SCOPE = METADATA_COLUMN(TABLE_TYPE_REF, 0),
    TYPE_REF_NAME,
    TYPE_REF_NAMESPACE,
    TYPE_DEF_NAME = METADATA_COLUMN(TABLE_TYPE_DEF, 1),
    TYPE_DEF_NAMESPACE,
    TYPE_DEF_FIRST_FIELD = METADATA_COLUMN(TABLE_TYPE_DEF, 4),
    TYPE_DEF_FIRST_METHOD,
    FIELD_FLAGS = METADATA_COLUMN(TABLE_FIELD, 0),
    FIELD_NAME,
    FIELD_SIGNATURE,
    METHOD_DEF_RVA = METADATA_COLUMN(TABLE_METHOD_DEF, 0),
    METHOD_DEF_IMPLEMENTATION,
    METHOD_DEF_FLAGS,
    METHOD_DEF_NAME,
    METHOD_DEF_SIGNATURE,
    MEMBER_REF_PARENT = METADATA_COLUMN(TABLE_MEMBER_REF, 0),
    MEMBER_REF_NAME,
    MEMBER_REF_SIGNATURE,
    CUSTOM_ATTRIBUTE_PARENT = METADATA_COLUMN(TABLE_CUSTOM_ATTRIBUTE, 0),
    CUSTOM_ATTRIBUTE_CONSTRUCTOR,
    CUSTOM_ATTRIBUTE_VALUE,
    STAND_ALONE_SIGNATURE = METADATA_COLUMN(TABLE_STAND_ALONE_SIG, 0),
    TYPE_SPEC_SIGNATURE = METADATA_COLUMN(TABLE_TYPE_SPEC, 0),
    ASSEMBLY_NAME = METADATA_COLUMN(TABLE_ASSEMBLY, 7),
    ASSEMBLY_REF_NAME = METADATA_COLUMN(TABLE_ASSEMBLY_REF, 6),
    NESTED_CLASS_NESTED = METADATA_COLUMN(TABLE_NESTED_CLASS, 0),
    NESTED_CLASS_ENCLOSING,
    GENERIC_PARAM_OWNER = METADATA_COLUMN(TABLE_GENERIC_PARAM, 2),
    GENERIC_PARAM_NAME,
    METHOD_SPEC_METHOD = METADATA_COLUMN(TABLE_METHOD_SPEC, 0),
    METHOD_SPEC_INSTANTIATION,
    DOCUMENT_NAME = METADATA_COLUMN(TABLE_DOCUMENT, 0),
    DOCUMENT_HASH_ALGORITHM,
    DOCUMENT_HASH,
    METHOD_DEBUG_DOCUMENT = METADATA_COLUMN(TABLE_METHOD_DEBUG_INFORMATION, 0),
    METHOD_DEBUG_SEQUENCE_POINTS,
    LOCAL_SCOPE_METHOD = METADATA_COLUMN(TABLE_LOCAL_SCOPE, 0),
    LOCAL_SCOPE_FIRST_VARIABLE = METADATA_COLUMN(TABLE_LOCAL_SCOPE, 2),
    LOCAL_SCOPE_START = METADATA_COLUMN(TABLE_LOCAL_SCOPE, 4),
    LOCAL_SCOPE_SIZE,
    LOCAL_VARIABLE_SLOT = METADATA_COLUMN(TABLE_LOCAL_VARIABLE, 1),
    LOCAL_VARIABLE_NAME,
    CUSTOM_DEBUG_PARENT = METADATA_COLUMN(TABLE_CUSTOM_DEBUG_INFORMATION, 0),
    CUSTOM_DEBUG_KIND,
    CUSTOM_DEBUG_VALUE,
} MetadataColumn;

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
