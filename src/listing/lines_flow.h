/* Mends a line table by following the code's jumps. */
#pragma once

#include "code/disasm.h"
#include "listing/line_table.h"

/* Gives each block that no statement begins in the statement that all paths to it come from. */
void line_table_follow_flow(LineTable *table, const Disasm *disasm);
