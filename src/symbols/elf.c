/* Function symbols are copied into one table sorted by file offset, which is what a sample's
 * address gives once its mapping is known. A stripped file's symbols are sought where debuggers
 * and dotnet-symbol put them: by build id under /usr/lib/debug, and beside the file. */
#include "symbols/elf.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host/order.h"

/* From the C++ runtime (Itanium C++ ABI, section 3.4). */
char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

typedef struct {
    uint64_t offset;
    const char *name;
    uint32_t size;
    uint32_t rank; /* among aliases, the highest is the name that people know */
} Symbol;

struct ElfSymbols {
    GArray *table;
    GStringChunk *names;
};

typedef struct {
    int fd;
    Elf *elf;
} ElfFile;

static void elf_file_free(ElfFile *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

static ElfFile *elf_file_open(const char *path)
{
    elf_version(EV_CURRENT);
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file->elf = file->fd < 0 ? NULL : elf_begin(file->fd, ELF_C_READ, NULL);
    return file->elf && elf_kind(file->elf) == ELF_K_ELF ? g_steal_pointer(&file) : NULL;
}

bool elf_has_section(const char *path, const char *name)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    size_t names;
    if (!file || elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(file->elf, names, header.sh_name), name) == 0)
            return true;
    return false;
}

/* In hex, or NULL. */
static char *elf_file_build_id(const ElfFile *file)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &bytes);
    if (size < 2)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
}

static ElfFile *elf_file_open_debug(const ElfFile *file, const char *path)
{
    g_autofree char *id = elf_file_build_id(file);
    if (!id)
        return NULL;
    g_autofree char *by_id = g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    g_autofree char *beside = g_strconcat(path, ".dbg", NULL);
    const char *candidates[] = {by_id, beside};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        g_autoptr(ElfFile) debug = elf_file_open(candidates[i]);
        g_autofree char *debug_id = debug ? elf_file_build_id(debug) : NULL;
        if (g_strcmp0(id, debug_id) == 0)
            return g_steal_pointer(&debug);
    }
    return NULL;
}

static GArray *elf_file_code_segments(const ElfFile *file)
{
    GArray *segments = g_array_new(false, false, sizeof(GElf_Phdr));
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            g_array_append_val(segments, segment);
    return segments;
}

static bool segments_offset_of(const GArray *segments, uint64_t address, uint64_t *offset)
{
    for (guint i = 0; i < segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_filesz) {
            *offset = address - segment->p_vaddr + segment->p_offset;
            return true;
        }
    }
    return false;
}

static void symbols_add(ElfSymbols *symbols, uint64_t offset, uint64_t size, const char *name,
                        bool exported)
{
    Symbol symbol = {offset, g_string_chunk_insert(symbols->names, name),
                     (uint32_t)MIN(size, UINT32_MAX), 2U * exported + (name[0] != '_')};
    g_array_append_val(symbols->table, symbol);
}

static void symbols_add_file(ElfSymbols *symbols, const ElfFile *file, const GArray *segments)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym entry;
        for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
            uint64_t offset;
            const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_size > 0 && name &&
                segments_offset_of(segments, entry.st_value, &offset))
                symbols_add(symbols, offset, entry.st_size, name, header.sh_type == SHT_DYNSYM);
        }
    }
}

static int symbol_compare(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    if (a->offset != b->offset)
        return a->offset < b->offset ? -1 : 1;
    return (int)a->rank - (int)b->rank;
}

static ElfSymbols *symbols_new(void)
{
    ElfSymbols *symbols = g_new(ElfSymbols, 1);
    symbols->table = g_array_new(false, false, sizeof(Symbol));
    symbols->names = g_string_chunk_new(1 << 16);
    return symbols;
}

ElfSymbols *elf_symbols_open(const char *path)
{
    g_autoptr(ElfFile) file = elf_file_open(path);
    if (!file)
        return NULL;
    ElfSymbols *symbols = symbols_new();
    g_autoptr(GArray) segments = elf_file_code_segments(file);
    symbols_add_file(symbols, file, segments);
    g_autoptr(ElfFile) debug = elf_file_open_debug(file, path);
    if (debug)
        symbols_add_file(symbols, debug, segments);
    g_array_sort(symbols->table, symbol_compare);
    return symbols;
}

/* A line is "ADDRESS TYPE NAME[\t[MODULE]]". Returns false where addresses are hidden as zeros. */
static bool kernel_line_add(ElfSymbols *symbols, char *line, unsigned number)
{
    enum {
        PER_CPU_LINES_AT_ZERO = 16
    };
    char *rest;
    uint64_t address = g_ascii_strtoull(line, &rest, 16);
    if (address == 0)
        return number < PER_CPU_LINES_AT_ZERO;
    if (strlen(rest) > 3 && strchr("tTwW", rest[1])) {
        char *name = rest + 3;
        name[strcspn(name, "\t\n")] = '\0';
        if (!g_str_has_prefix(name, "__pfx_"))
            symbols_add(symbols, address, 0, name, g_ascii_isupper(rest[1]));
    }
    return true;
}

ElfSymbols *elf_symbols_open_kernel(void)
{
    enum {
        LARGEST_FUNCTION = 1 << 16
    };
    FILE *file = fopen("/proc/kallsyms", "re");
    if (!file)
        return NULL;
    g_autoptr(ElfSymbols) symbols = symbols_new();
    char line[1024];
    for (unsigned number = 0; fgets(line, sizeof line, file); number++)
        if (!kernel_line_add(symbols, line, number))
            break;
    (void)fclose(file);

    /* The list has no sizes: a function runs up to the next one. */
    g_array_sort(symbols->table, symbol_compare);
    for (guint i = 0; i + 1 < symbols->table->len; i++) {
        Symbol *symbol = &g_array_index(symbols->table, Symbol, i);
        symbol->size = (uint32_t)MIN(symbol[1].offset - symbol->offset, LARGEST_FUNCTION);
    }
    return symbols->table->len ? g_steal_pointer(&symbols) : NULL;
}

void elf_symbols_free(ElfSymbols *symbols)
{
    if (!symbols)
        return;
    g_array_unref(symbols->table);
    g_string_chunk_free(symbols->names);
    g_free(symbols);
}

/* Cuts the last parenthesised list, and the qualifiers after it, off a demangled name. */
static void name_cut_parameters(char *name)
{
    int depth = 0;
    for (char *at = strrchr(name, ')'); at && at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static char *name_demangle(const char *name)
{
    int status;
    char *plain = g_str_has_prefix(name, "_Z") ? __cxa_demangle(name, NULL, NULL, &status) : NULL;
    if (!plain)
        return g_strndup(name, strcspn(name, "@"));
    name_cut_parameters(plain);
    return plain; /* g_free is free */
}

bool elf_symbols_find(const ElfSymbols *symbols, uint64_t offset, ElfFunction *function)
{
    guint before = COUNT_WHILE(symbols->table->len, i,
                               g_array_index(symbols->table, Symbol, i).offset <= offset);
    const Symbol *symbol = before ? &g_array_index(symbols->table, Symbol, before - 1) : NULL;
    if (!symbol || offset - symbol->offset >= symbol->size)
        return false;
    *function = (ElfFunction){symbol->offset, symbol->size, name_demangle(symbol->name)};
    return true;
}
