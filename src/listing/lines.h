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
#include "listing/line_table.h"

/* Never NULL. Works for ReadyToRun code too. The catalog must outlive the table. */
LineTable *line_table_new(Catalog *catalog, const CodeVersion *code);

/* Gives the code from `from` up to `to`, which lies within one entry, another IL offset. */
void line_table_place(LineTable *table, Catalog *catalog, uint32_t from, uint32_t to,
                      uint32_t frame, uint32_t il_offset);

/* The image and body of a ReadyToRun code version; NULL for other code, or if the file is gone. */
const ReadyToRun *code_precompiled_image(Catalog *catalog, const CodeVersion *code,
                                         ReadyToRunMethod *method);
/* The code's instructions, from the recording or else from the image. */
Disasm *code_disassemble(Catalog *catalog, const CodeVersion *code, GError **error);
