/* Writes perf's jitdump format, as `perf inject --jit` wants it. symbols/jitdump.h reads it. */
#pragma once

#include <stdio.h>

#include "symbols/jitdump.h"

/* `codes` holds JitdumpCode, each with its bytes. */
void jitdump_write(FILE *out, uint32_t pid, const GArray *codes);
