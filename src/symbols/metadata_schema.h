/* What each column of each metadata table holds, which decides how wide it is. For metadata.c. */
#pragma once

#include "symbols/metadata.h"

/* A cell's type: a table's number plus CELL_ROW for a row of that table, or one of the others. */
typedef enum {
    CELL_ABSENT,
    CELL_U16,
    CELL_U32,
    CELL_STRING,
    CELL_GUID,
    CELL_BLOB,
    CELL_TYPE_DEF_OR_REF, /* the first of the coded indexes, II.24.2.6 */
    CELL_HAS_CONSTANT,
    CELL_HAS_CUSTOM_ATTRIBUTE,
    CELL_HAS_FIELD_MARSHAL,
    CELL_HAS_DECL_SECURITY,
    CELL_MEMBER_REF_PARENT,
    CELL_HAS_SEMANTICS,
    CELL_METHOD_DEF_OR_REF,
    CELL_MEMBER_FORWARDED,
    CELL_IMPLEMENTATION,
    CELL_CUSTOM_ATTRIBUTE_TYPE,
    CELL_RESOLUTION_SCOPE,
    CELL_TYPE_OR_METHOD_DEF,
    CELL_HAS_CUSTOM_DEBUG_INFORMATION,
    CELL_ROW,
} CellType;

enum {
    CELL_MAX_TARGETS = 27
};

/* The tables that a cell can refer to. Its low `tag_bits` bits choose one; the rest is the row. */
typedef struct {
    uint8_t tag_bits;
    uint8_t count;
    uint8_t tables[CELL_MAX_TARGETS];
} CellTargets;

/* CELL_ABSENT past a table's last column, and for every column of an unknown table. */
CellType schema_cell_type(MetadataColumn column);
/* A count of 0 for a cell that refers to no row. */
CellTargets schema_cell_targets(CellType type);
