/* libdw interprets the information (DWARF 5, section 6.4). Its answers are kept, by offset. */
#include "symbols/elf_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <glib.h>
#include <unistd.h>

struct ElfFrames {
    int fd;
    Elf *elf;
    Dwarf_CFI *information;
    GHashTable *rules; /* offset -> FrameRule, or NULL */
};

ElfFrames *elf_frames_open(const char *path)
{
    elf_version(EV_CURRENT);
    ElfFrames *frames = g_new0(ElfFrames, 1);
    frames->rules = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    frames->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    frames->elf = frames->fd < 0 ? NULL : elf_begin(frames->fd, ELF_C_READ, NULL);
    frames->information = frames->elf ? dwarf_getcfi_elf(frames->elf) : NULL;
    if (!frames->information)
        g_clear_pointer(&frames, elf_frames_free);
    return frames;
}

void elf_frames_free(ElfFrames *frames)
{
    if (!frames)
        return;
    g_clear_pointer(&frames->information, dwarf_cfi_end);
    elf_end(frames->elf);
    if (frames->fd >= 0)
        close(frames->fd);
    g_hash_table_unref(frames->rules);
    g_free(frames);
}

static Dwarf_Frame *frame_new(const ElfFrames *frames, uint64_t offset)
{
    GElf_Phdr segment;
    Dwarf_Frame *frame;
    for (int i = 0; gelf_getphdr(frames->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz &&
            dwarf_cfi_addrframe(frames->information, offset - segment.p_offset + segment.p_vaddr,
                                &frame) == 0)
            return frame;
    return NULL;
}

/* How far below the frame's top the frame pointer is saved; 0 if it is not. */
static uint32_t link_find(Dwarf_Frame *frame)
{
    Dwarf_Op room[3], *steps;
    size_t count;
    bool saved =
        dwarf_frame_register(frame, FRAME_DWARF_FRAME_POINTER, room, &steps, &count) == 0 &&
        count == 2 && steps[0].atom == DW_OP_call_frame_cfa && steps[1].atom == DW_OP_plus_uconst;
    return saved ? (uint32_t)-steps[1].number : 0;
}

static FrameRule *rule_new(const ElfFrames *frames, uint64_t offset)
{
    g_autofree Dwarf_Frame *frame = frame_new(frames, offset);
    Dwarf_Op *top;
    size_t count;
    if (!frame || dwarf_frame_cfa(frame, &top, &count) != 0 || count != 1 ||
        top->atom != DW_OP_bregx)
        return NULL;
    FrameRule rule = {FRAME_CHAINED};
    if (top->number == (Dwarf_Word)FRAME_DWARF_STACK_POINTER)
        rule = (FrameRule){FRAME_FROM_STACK_POINTER, (uint32_t)top->number2, link_find(frame)};
    else if (top->number != (Dwarf_Word)FRAME_DWARF_FRAME_POINTER)
        return NULL;
    return g_memdup2(&rule, sizeof rule);
}

bool elf_frames_find(ElfFrames *frames, uint64_t offset, FrameRule *rule)
{
    void *known;
    if (!g_hash_table_lookup_extended(frames->rules, GSIZE_TO_POINTER(offset), NULL, &known)) {
        known = rule_new(frames, offset);
        g_hash_table_insert(frames->rules, GSIZE_TO_POINTER(offset), known);
    }
    if (known)
        *rule = *(FrameRule *)known;
    return known != NULL;
}
