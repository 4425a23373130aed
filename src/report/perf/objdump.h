/* One piece of generated code, in the words of `objdump -d` as perf annotate parses them:
 * "/path/file:line" before a run of instructions, and "ADDRESS:<tab>text" for each. */
#pragma once

#include <stdio.h>

#include "code/disasm.h"
#include "perf/jitdump.h"

typedef struct {
    uint64_t base;        /* the address at which the code's first byte is shown */
    uint64_t start, stop; /* the shown addresses to print */
    DisasmSyntax syntax;
    bool raw_bytes, line_numbers, source;
    const char *prefix; /* put before source paths, once `prefix_strip` folders are taken off */
    unsigned prefix_strip;
    DisasmNamer *namer; /* for addresses outside the code */
    void *namer_data;
} ObjdumpOptions;

void objdump_print(FILE *out, const JitdumpCode *code, const Disasm *disasm,
                   const ObjdumpOptions *options);
