#include "report/perf/jitdump.h"

#include <elf.h>

#include "wire/writer.h"

/* Records are not padded, since perf takes the code from the very end of its record. */
static void write_record(FILE *out, uint32_t kind, uint64_t time, const Writer *body)
{
    WRITER_AUTO(prefix);
    writer_u32(&prefix, kind);
    writer_u32(&prefix, JITDUMP_PREFIX_SIZE + body->size);
    writer_u64(&prefix, time);
    fwrite(prefix.data, 1, prefix.size, out);
    fwrite(body->data, 1, body->size, out);
}

/* Each entry spells its file out, since perf does not know the specification's "same file". */
static void write_line(Writer *body, uint64_t address, const JitdumpLine *line)
{
    writer_u64(body, address);
    writer_u32(body, line->line);
    writer_u32(body, 0); /* the discriminator */
    writer_string(body, line->file);
}

static void write_lines(FILE *out, const JitdumpCode *code)
{
    WRITER_AUTO(body);
    writer_u64(&body, code->address);
    writer_u64(&body, code->line_count + 1);
    for (guint i = 0; i < code->line_count; i++)
        write_line(&body, code->lines[i].address, &code->lines[i]);
    /* perf ends its line table at the last entry, so one more marks the end of the code. */
    write_line(&body, code->address + code->size, &code->lines[code->line_count - 1]);
    write_record(out, JITDUMP_DEBUG_INFO, code->time, &body);
}

static void write_load(FILE *out, uint32_t pid, const JitdumpCode *code)
{
    WRITER_AUTO(body);
    writer_u32(&body, pid);
    writer_u32(&body, pid); /* the thread */
    writer_u64(&body, code->address);
    writer_u64(&body, code->address);
    writer_u64(&body, code->size);
    writer_u64(&body, code->index);
    writer_string(&body, code->name);
    writer_bytes(&body, code->bytes, code->size);
    write_record(out, JITDUMP_CODE_LOAD, code->time, &body);
}

void jitdump_write(FILE *out, uint32_t pid, const GArray *codes)
{
    WRITER_AUTO(header);
    writer_u32(&header, JITDUMP_MAGIC);
    writer_u32(&header, JITDUMP_VERSION);
    writer_u32(&header, JITDUMP_HEADER_SIZE);
    writer_u32(&header, EM_X86_64);
    writer_u32(&header, 0);
    writer_u32(&header, pid);
    writer_u64(&header, 0); /* when the file was made */
    writer_u64(&header, 0); /* no flags: times are on CLOCK_MONOTONIC */
    fwrite(header.data, 1, header.size, out);

    for (guint i = 0; i < codes->len; i++) {
        const JitdumpCode *code = &g_array_index(codes, JitdumpCode, i);
        /* Lines bind to the load that follows them. */
        if (code->line_count > 0)
            write_lines(out, code);
        write_load(out, pid, code);
    }
}
