/* A code version's native offsets as source positions: the plain data that listing/lines.h makes.
 */
#pragma once

#include "host/doubts.h"
#include "profile/profile.h"
#include "symbols/catalog.h"

/* Its pointers belong to the catalog. */
typedef struct {
    int32_t il_offset; /* IL_OFFSET_NONE if even that is unknown */
    const char *file;  /* NULL without a PDB, and then the rest is 0 */
    uint32_t line, end_line;
    CatalogModule *module; /* with `document`, for catalog_source_line() */
    uint32_t document;
} SourcePosition;

/* The method itself (frame 0, its own parent) or one inlined call. Depth first, in IL order. */
typedef struct {
    const Method *method; /* NULL if the runtime never described it */
    uint32_t parent;
    SourcePosition call; /* where the parent calls it */
    bool folded;         /* no native code maps to it or to what it inlines */
} LineFrame;

/* Holds from native_offset up to the next entry. */
typedef struct {
    uint32_t native_offset;
    uint32_t frame;
    SourcePosition position;
    bool prolog, epilog;
} LineEntry;

typedef struct {
    GArray *entries; /* LineEntry by native offset, the first at 0; empty without an IL map */
    GArray *frames;  /* LineFrame, at least one */
    Doubts *notes;   /* why lines are missing */
} LineTable;

void line_table_free(LineTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTable, line_table_free)

#define line_table_entry(table, i) (&g_array_index((table)->entries, LineEntry, i))
#define line_table_frame(table, i) (&g_array_index((table)->frames, LineFrame, i))

/* The entry that covers a native offset; NULL if the table is empty. */
const LineEntry *line_table_find(const LineTable *table, uint32_t native_offset);

/*
 * The innermost position of an entry that has a file: its own, or for an inlinee without a PDB the
 * call that brought it in. NULL if there is none. This is the line to give to another tool.
 */
const SourcePosition *line_table_source(const LineTable *table, const LineEntry *entry);
