/* The runtime has checked these headers, but they are still read through the kernel. */
#include "image.h"

#include "agent.h"

enum {
    PE_HEADER_OFFSET_AT = 0x3c,
    /* From the PE signature. */
    SECTION_COUNT_AT = 6,
    OPTIONAL_SIZE_AT = 20,
    OPTIONAL_HEADER_AT = 24,
    /* From the optional header. */
    IMAGE_SIZE_AT = 56,
    CLI_DIRECTORY_AT = 208,
    CLI_DIRECTORY_AT_64 = 224,
    MAGIC_64 = 0x20b,
    /* From the CLI header. */
    METADATA_RVA_AT = 8,
    METADATA_SIZE_AT = 12,
};

typedef struct {
    char name[8];
    uint32_t virtual_size, rva, file_size, file_offset, unused[4];
} Section;

static uint32_t number_at(uintptr_t address, size_t size)
{
    uint32_t number = 0;
    return memory_read(address, &number, size) ? number : 0;
}

static uintptr_t pe_header(uintptr_t base)
{
    return base + number_at(base + PE_HEADER_OFFSET_AT, sizeof(uint32_t));
}

uint32_t image_size(uintptr_t base)
{
    return number_at(pe_header(base) + OPTIONAL_HEADER_AT + IMAGE_SIZE_AT, sizeof(uint32_t));
}

static uintptr_t rva_address(uintptr_t base, bool is_flat, uint32_t rva)
{
    if (!is_flat)
        return rva ? base + rva : 0;
    uintptr_t header = pe_header(base);
    uintptr_t at =
        header + OPTIONAL_HEADER_AT + number_at(header + OPTIONAL_SIZE_AT, sizeof(uint16_t));
    uint32_t count = number_at(header + SECTION_COUNT_AT, sizeof(uint16_t));
    for (Section section; count-- > 0 && memory_read(at, &section, sizeof section);
         at += sizeof section)
        if (rva - section.rva < section.file_size)
            return base + section.file_offset + (rva - section.rva);
    return 0;
}

uintptr_t image_find_metadata(uintptr_t base, bool is_flat, uint32_t *size)
{
    uintptr_t optional = pe_header(base) + OPTIONAL_HEADER_AT;
    bool is_64 = number_at(optional, sizeof(uint16_t)) == MAGIC_64;
    uintptr_t directory = optional + (is_64 ? CLI_DIRECTORY_AT_64 : CLI_DIRECTORY_AT);
    uintptr_t cli = rva_address(base, is_flat, number_at(directory, sizeof(uint32_t)));
    *size = number_at(cli + METADATA_SIZE_AT, sizeof(uint32_t));
    return rva_address(base, is_flat, number_at(cli + METADATA_RVA_AT, sizeof(uint32_t)));
}
