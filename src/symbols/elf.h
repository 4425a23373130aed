/* Names the functions of a native library or program, from its own symbols or from separate debug
 * symbols that are installed on this machine. Nothing is downloaded. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ElfSymbols ElfSymbols;

typedef struct {
    uint64_t offset; /* in the file */
    uint64_t size;
    char *name; /* demangled, without parameters; the caller frees it */
} ElfFunction;

/* NULL if the file cannot be read or is not ELF. */
ElfSymbols *elf_symbols_open(const char *path);

/* The running kernel's functions, whose offsets are their addresses. NULL if they are hidden. */
ElfSymbols *elf_symbols_open_kernel(void);

void elf_symbols_free(ElfSymbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfSymbols, elf_symbols_free)

/* False too if the file cannot be read or is not ELF. */
bool elf_has_section(const char *path, const char *name);

/* The function that holds this offset of the file. False if no symbol covers it. */
bool elf_symbols_find(const ElfSymbols *symbols, uint64_t offset, ElfFunction *function);
