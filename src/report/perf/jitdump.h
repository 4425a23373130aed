/* Writes perf's jitdump format, as `perf inject --jit` wants it. perf/jitdump.h reads it. */
#pragma once

#include <stdio.h>

#include "perf/jitdump.h"

/* `codes` holds JitdumpCode, each with its bytes. */
void jitdump_write(FILE *out, uint32_t pid, const GArray *codes);
