/* Finds the code behind a file name that perf gives to objdump.
 *
 *     perf-PID.map      addresses are the process's own
 *     jitted-PID-N.so   perf inject made it of the jitdump's record N
 *
 * Both lead to the jit-PID.dump beside them, which has the bytes. A runtime's own dump has neither
 * source lines nor names for indirection cells; those come from `jitscope perf`, or from a
 * recording of the same process in the current folder. */
#pragma once

#include "perf/jitdump.h"

typedef struct GeneratedCodeSources GeneratedCodeSources;

typedef struct {
    const JitdumpCode *code;
    uint64_t base; /* the address that its first byte has in the file */
    GeneratedCodeSources *sources;
} GeneratedCode;

/* False for a file that the real objdump should have. */
bool generated_code_serves(const char *file);

GeneratedCode *generated_code_find(const char *file, uint64_t start, uint64_t stop, GError **error);
void generated_code_free(GeneratedCode *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedCode, generated_code_free)

/* A DisasmNamer over a GeneratedCode. */
const char *generated_code_name(uint64_t address, void *found);
