/* Loading libclrjit.so and reading its program headers. */
#include "jit/image.h"

#include "wire/cursor.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RUNTIME_FILE "/libcoreclr.so"
#define JIT_FILE "/libclrjit.so"
#define VERSION_MARK "@(#)Version "

enum {
    NOTE_ALIGNMENT = 4,
    BUILDS_PER_PATCH = 100,
    COPY_CHUNK = 1 << 24
};

typedef struct {
    char *path;
    size_t size;
} PathSearch;

static int runtime_visit(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    const PathSearch *search = data;
    const char *file = strrchr(library->dlpi_name, '/');
    if (!file || strcmp(file, RUNTIME_FILE) != 0)
        return 0;
    snprintf(search->path, search->size, "%.*s" JIT_FILE, (int)(file - library->dlpi_name),
             library->dlpi_name);
    return 1;
}

bool jit_image_locate(char *path, size_t size)
{
    return dl_iterate_phdr(runtime_visit, &(PathSearch){path, size}) != 0;
}

static void build_id_read(JitImage *image, Span notes)
{
    Cursor in = cursor_make((const void *)notes.start, notes.end - notes.start);
    while (cursor_remaining(&in) > 0) {
        uint32_t name_size = cursor_u32(&in), size = cursor_u32(&in), type = cursor_u32(&in);
        cursor_skip(&in, name_size);
        cursor_align(&in, NOTE_ALIGNMENT);
        const uint8_t *id = cursor_bytes(&in, size);
        cursor_align(&in, NOTE_ALIGNMENT);
        if (id && type == NT_GNU_BUILD_ID)
            for (size_t i = 0; i < size && i < JIT_BUILD_ID_SIZE / 2; i++)
                snprintf(image->build_id + 2 * i, sizeof "ff", "%02x", id[i]);
    }
}

static unsigned number_read(Cursor *in)
{
    unsigned number = 0;
    for (uint8_t digit; (digit = cursor_u8(in) - '0') <= 9;)
        number = number * 10 + digit;
    return number;
}

/* The file version of runtime 10.0.12 is 10.0.12YY.N, where YY is the year of the build. */
static void version_read(JitImage *image, Span segment)
{
    const char *mark = memmem((const void *)segment.start, segment.end - segment.start,
                              VERSION_MARK, strlen(VERSION_MARK));
    if (!mark)
        return;
    Cursor in = cursor_make(mark, segment.end - (uintptr_t)mark);
    cursor_skip(&in, strlen(VERSION_MARK));
    image->major = number_read(&in);
    unsigned minor = number_read(&in), patch = number_read(&in) / BUILDS_PER_PATCH;
    snprintf(image->version, sizeof image->version, "%u.%u.%u", image->major, minor, patch);
}

static Span segment_span(const struct dl_phdr_info *library, const ElfW(Phdr) * segment)
{
    uintptr_t start = library->dlpi_addr + segment->p_vaddr;
    return (Span){start, start + segment->p_memsz};
}

static void segment_read(JitImage *image, const ElfW(Phdr) * segment, Span span)
{
    if (segment->p_type == PT_NOTE)
        build_id_read(image, span);
    if (segment->p_type == PT_GNU_RELRO)
        image->relro = span;
    if (segment->p_type != PT_LOAD)
        return;
    if (!image->major)
        version_read(image, span);
    /* Of several segments of one kind, the largest is the real one. The others are relro, or what a
     * packager's patchelf added. */
    Span *kind = segment->p_flags & PF_W   ? &image->data
                 : segment->p_flags & PF_X ? &image->code
                                           : &image->constants;
    if (span.end - span.start > kind->end - kind->start)
        *kind = span;
}

typedef struct {
    JitImage *image;
    uintptr_t address;
} ImageSearch;

static int jit_visit(struct dl_phdr_info *library, size_t size, void *data)
{
    (void)size;
    const ImageSearch *search = data;
    JitImage *image = search->image;
    bool found = false;
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        found |= library->dlpi_phdr[i].p_type == PT_LOAD &&
                 span_holds(segment_span(library, &library->dlpi_phdr[i]), search->address, 1);
    for (size_t i = 0; found && i < library->dlpi_phnum; i++)
        segment_read(image, &library->dlpi_phdr[i], segment_span(library, &library->dlpi_phdr[i]));
    return found;
}

bool jit_image_describe(JitImage *image, uintptr_t address)
{
    *image = (JitImage){.version = "unknown", .build_id = "unknown"};
    bool found = dl_iterate_phdr(jit_visit, &(ImageSearch){image, address});
    if (!image->constants.start)
        image->constants = image->code;
    return found;
}

bool jit_image_open(JitImage *image, const char *path)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    void *get_jit = library ? dlsym(library, "getJit") : NULL;
    if (!jit_image_describe(image, (uintptr_t)get_jit))
        return false;
    image->get_jit = (JitCompiler * (*)(void)) get_jit;
    image->startup = (void (*)(void *))dlsym(library, "jitStartup");
    return image->startup != NULL;
}

static int file_copy_to_memory(const char *path)
{
    int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return -1;
    int copy = (int)syscall(SYS_memfd_create, "libclrjit.so", MFD_CLOEXEC);
    ssize_t sent = copy < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(copy, source, NULL, COPY_CHUNK);
    close(source);
    if (sent == 0)
        return copy;
    if (copy >= 0)
        close(copy);
    return -1;
}

bool jit_image_open_copy(JitImage *image, const char *path, unsigned number)
{
    int copy = file_copy_to_memory(path);
    if (copy < 0)
        return false;
    /* The loader tells libraries apart by name first, and descriptors' numbers are reused. So each
     * copy spells its path with another number of slashes. */
    char name[96];
    snprintf(name, sizeof name, "/proc/self/fd/./%.*s%d", (int)number, "////////////////", copy);
    bool opened = jit_image_open(image, name);
    close(copy);
    return opened;
}

bool jit_image_patch(const JitImage *image, uintptr_t *slot, uintptr_t value)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)slot & ~(page_size - 1);
    /* The loader leaves relro's last page writable if other data shares it. */
    bool read_only = page + page_size <= image->relro.end;
    if (read_only && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
    return true;
}

/* The pages stay executable throughout, so a system that refuses leaves a working JIT. */
bool jit_image_rewrite(const JitImage *copy, size_t offset, const void *code, size_t size)
{
    uintptr_t start = copy->code.start + offset;
    uintptr_t page = start & ~((uintptr_t)sysconf(_SC_PAGESIZE) - 1);
    if (memcmp((void *)start, code, size) == 0)
        return true;
    if (mprotect((void *)page, start + size - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    memcpy((void *)start, code, size);
    mprotect((void *)page, start + size - page, PROT_READ | PROT_EXEC);
    return true;
}
