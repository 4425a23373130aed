/*
 * The PE envelope of an assembly: its sections, which turn relative virtual addresses (RVAs) into
 * places in the file, and the two directories that we follow. ECMA-335 II.25.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "wire/cursor.h"

enum {
    PE_MAX_SECTIONS = 96 /* the format's own limit */
};

typedef struct {
    uint32_t rva, size;
} PeRange;

typedef struct {
    uint32_t rva, file_offset, size;
    bool is_code;
} PeSection;

/* It borrows the file's bytes. */
typedef struct {
    Cursor file;
    uint16_t machine;
    PeSection sections[PE_MAX_SECTIONS];
    uint32_t section_count;
    PeRange debug_directory;
    PeRange cli_header;
} Pe;

typedef enum {
    PE_DEBUG_CODEVIEW = 2,
    PE_DEBUG_EMBEDDED_PDB = 17,
} PeDebugType;

typedef struct {
    PeDebugType type;
    uint32_t stamp;
    uint16_t minor_version;
    Cursor data;
} PeDebugEntry;

bool pe_parse(Pe *pe, Cursor file, GError **error);

PeRange pe_read_range(Cursor *cursor);
/* From an RVA to the end of its section; a failed cursor if no section holds it. */
Cursor pe_at(const Pe *pe, uint32_t rva);
Cursor pe_range(const Pe *pe, PeRange range);
bool pe_range_contains(PeRange range, uint32_t rva);
bool pe_rva_of_offset(const Pe *pe, uint64_t file_offset, uint32_t *rva);

/* False past the last entry of the debug directory. */
bool pe_debug_entry(const Pe *pe, uint32_t index, PeDebugEntry *entry);
