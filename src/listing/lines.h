/*
 * A code version's native offsets as source positions, inlinees included.
 *
 *     native offset -> (inline frame, IL offset) -> sequence point -> file and line
 *
 * The runtime gives the first arrow and the PDB the second. Code that the compiler made up (hidden
 * sequence points) counts for a statement next to it, so a position never has line 0 or 0xfeefee.
 */
#pragma once

#include "code/disasm.h"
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

/* Never NULL. Works for ReadyToRun code too. The catalog must outlive the table. */
LineTable *line_table_new(Catalog *catalog, const CodeVersion *code);
void line_table_free(LineTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTable, line_table_free)

/* The entry that covers a native offset; NULL if the table is empty. */
const LineEntry *line_table_find(const LineTable *table, uint32_t native_offset);

/*
 * The innermost position of an entry that has a file: its own, or for an inlinee without a PDB the
 * call that brought it in. NULL if there is none. This is the line to give to another tool.
 */
const SourcePosition *line_table_source(const LineTable *table, const LineEntry *entry);

/* The image and body of a ReadyToRun code version; NULL for other code, or if the file is gone. */
const ReadyToRun *code_precompiled_image(Catalog *catalog, const CodeVersion *code,
                                         ReadyToRunMethod *method);
/* The code's instructions, from the recording or else from the image. */
Disasm *code_disassemble(Catalog *catalog, const CodeVersion *code, GError **error);
