/* Reads the DOS, COFF and optional headers and the section table. */
#include "symbols/pe.h"

#include "host/error.h"

enum {
    DOS_MAGIC = 0x5a4d, /* "MZ" */
    DOS_PE_POINTER_OFFSET = 0x3c,
    PE_MAGIC = 0x4550, /* "PE\0\0" */
    COFF_STAMP_AND_SYMBOLS_SIZE = 12,
    OPTIONAL_MAGIC_64 = 0x20b,
    DIRECTORY_COUNT_OFFSET_32 = 92,
    DIRECTORY_COUNT_OFFSET_64 = 108,
    DIRECTORY_DEBUG = 6,
    DIRECTORY_CLI_HEADER = 14,
    SECTION_HEADER_SIZE = 40,
    SECTION_NAME_SIZE = 8,
    SECTION_FLAGS_OFFSET = 36,
    SECTION_EXECUTABLE = 0x20000000,
    DEBUG_ENTRY_SIZE = 28,
};

PeRange pe_read_range(Cursor *cursor)
{
    PeRange range;
    range.rva = cursor_u32(cursor);
    range.size = cursor_u32(cursor);
    return range;
}

static void read_directories(Pe *pe, Cursor optional)
{
    bool wide = cursor_u16(&optional) == OPTIONAL_MAGIC_64;
    cursor_seek(&optional, wide ? DIRECTORY_COUNT_OFFSET_64 : DIRECTORY_COUNT_OFFSET_32);
    uint32_t count = cursor_u32(&optional);
    for (uint32_t i = 0; i < count && i <= DIRECTORY_CLI_HEADER; i++) {
        PeRange range = pe_read_range(&optional);
        if (i == DIRECTORY_DEBUG)
            pe->debug_directory = range;
        else if (i == DIRECTORY_CLI_HEADER)
            pe->cli_header = range;
    }
}

static PeSection read_section(Cursor header)
{
    PeSection section;
    cursor_skip(&header, SECTION_NAME_SIZE);
    uint32_t size_in_memory = cursor_u32(&header);
    section.rva = cursor_u32(&header);
    uint32_t size_in_file = cursor_u32(&header);
    section.file_offset = cursor_u32(&header);
    section.size = MIN(size_in_memory, size_in_file);
    cursor_seek(&header, SECTION_FLAGS_OFFSET);
    section.is_code = cursor_u32(&header) & SECTION_EXECUTABLE;
    return section;
}

bool pe_parse(Pe *pe, Cursor file, GError **error)
{
    *pe = (Pe){.file = file};
    bool is_dos = cursor_u16(&file) == DOS_MAGIC;
    cursor_seek(&file, DOS_PE_POINTER_OFFSET);
    cursor_seek(&file, cursor_u32(&file));
    if (!is_dos || cursor_u32(&file) != PE_MAGIC)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "it is not a PE file");

    pe->machine = cursor_u16(&file);
    uint16_t section_count = cursor_u16(&file);
    cursor_skip(&file, COFF_STAMP_AND_SYMBOLS_SIZE);
    uint16_t optional_size = cursor_u16(&file);
    cursor_u16(&file); /* characteristics */
    read_directories(pe, cursor_take(&file, optional_size));

    if (section_count > PE_MAX_SECTIONS)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "it claims %u sections", section_count);
    while (pe->section_count < section_count)
        pe->sections[pe->section_count++] = read_section(cursor_take(&file, SECTION_HEADER_SIZE));
    if (file.failed)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "its PE headers are cut short");
    return true;
}

bool pe_range_contains(PeRange range, uint32_t rva)
{
    return rva >= range.rva && rva - range.rva < range.size;
}

Cursor pe_at(const Pe *pe, uint32_t rva)
{
    for (uint32_t i = 0; i < pe->section_count; i++) {
        const PeSection *section = &pe->sections[i];
        if (pe_range_contains((PeRange){section->rva, section->size}, rva)) {
            Cursor bytes = cursor_slice(&pe->file, section->file_offset, section->size);
            return cursor_from(&bytes, rva - section->rva);
        }
    }
    return (Cursor){.failed = true};
}

Cursor pe_range(const Pe *pe, PeRange range)
{
    Cursor rest = pe_at(pe, range.rva);
    return cursor_take(&rest, range.size);
}

bool pe_rva_of_offset(const Pe *pe, uint64_t file_offset, uint32_t *rva)
{
    for (uint32_t i = 0; i < pe->section_count; i++) {
        const PeSection *section = &pe->sections[i];
        if (file_offset >= section->file_offset &&
            file_offset - section->file_offset < section->size) {
            *rva = section->rva + (uint32_t)(file_offset - section->file_offset);
            return true;
        }
    }
    return false;
}

bool pe_debug_entry(const Pe *pe, uint32_t index, PeDebugEntry *entry)
{
    Cursor directory = pe_range(pe, pe->debug_directory);
    Cursor record = cursor_slice(&directory, (uint64_t)index * DEBUG_ENTRY_SIZE, DEBUG_ENTRY_SIZE);
    cursor_u32(&record); /* characteristics */
    entry->stamp = cursor_u32(&record);
    cursor_u16(&record); /* major version */
    entry->minor_version = cursor_u16(&record);
    entry->type = cursor_u32(&record);
    uint32_t size = cursor_u32(&record);
    cursor_u32(&record); /* the RVA, which data that is never mapped lacks */
    entry->data = cursor_slice(&pe->file, cursor_u32(&record), size);
    return !record.failed;
}
