/* The steps that fill a listing, and what they share. */
#pragma once

#include "code/disasm.h"
#include "listing/lines.h"
#include "listing/listing.h"

typedef struct {
    const Profile *profile;
    const CodeVersion *code;
    Catalog *catalog;
    const ReadyToRun *image; /* NULL unless the code is precompiled */
    const Disasm *disasm;
    LineTable *table;
    DisasmSyntax syntax;
    Listing *listing; /* its instructions parallel the disassembly's, and its frames the table's */
} Annotation;

/* Frames, lines and sources, and each instruction's line and part. */
void annotate_sources(Annotation *annotation);
/* The target of each instruction that mentions an address, and then its texts. */
void annotate_targets(Annotation *annotation);
void annotate_texts(Annotation *annotation);
/* The targets of virtual, interface, delegate and native calls, which no address gives away. */
void annotate_callees(Annotation *annotation);
/* Mends the table, so that each named call stands under its own line. */
void annotate_calls(Annotation *annotation);
