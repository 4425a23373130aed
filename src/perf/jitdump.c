#include "perf/jitdump.h"

#include <string.h>

#include "host/error.h"
#include "host/order.h"
#include "symbols/bytes.h"

/* A DEBUG_INFO record waits for the next load, as it does in perf. */
typedef struct {
    uint64_t address;
    GArray *lines;
} PendingLines;

ORDER_RISING(compare_lines, JitdumpLine, it->address);

ORDER_RISING(compare_times, JitdumpCode, it->time);

static PendingLines read_lines(Jitdump *dump, Cursor *body)
{
    PendingLines pending = {cursor_u64(body), g_array_new(false, false, sizeof(JitdumpLine))};
    g_ptr_array_add(dump->line_tables, pending.lines);
    const char *previous_file = "";
    for (uint64_t left = cursor_u64(body); left > 0; left--) {
        JitdumpLine line = {.address = cursor_u64(body)};
        line.line = cursor_u32(body);
        cursor_skip(body, sizeof(uint32_t)); /* the discriminator */
        line.file = cursor_string(body);
        if (body->failed)
            break;
        if (g_str_equal(line.file, "\xff"))
            line.file = previous_file;
        previous_file = line.file;
        g_array_append_val(pending.lines, line);
    }
    g_array_sort(pending.lines, compare_lines);
    return pending;
}

static void read_load(Jitdump *dump, Cursor *body, uint64_t time, PendingLines pending)
{
    JitdumpCode code = {.time = time};
    cursor_skip(body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid, vma */
    code.address = cursor_u64(body);
    code.size = cursor_u64(body);
    code.index = cursor_u64(body);
    code.name = cursor_string(body);
    if (body->failed || code.size > UINT64_MAX - code.address)
        return;
    code.bytes = code.size ? cursor_bytes(body, code.size) : NULL;
    if (pending.lines && pending.address == code.address) {
        code.lines = (const JitdumpLine *)pending.lines->data;
        code.line_count = pending.lines->len;
    }
    g_array_append_val(dump->codes, code);
}

static void read_records(Jitdump *dump, Cursor *file)
{
    PendingLines pending = {0};
    while (cursor_remaining(file) > 0 && dump->end == JITDUMP_WHOLE) {
        uint32_t kind = cursor_u32(file);
        uint32_t size = cursor_u32(file);
        uint64_t time = cursor_u64(file);
        if (file->failed || size < JITDUMP_PREFIX_SIZE) {
            dump->end = JITDUMP_CUT_OFF;
            return;
        }
        size -= JITDUMP_PREFIX_SIZE;
        if (size > cursor_remaining(file))
            dump->end = JITDUMP_CUT_OFF;
        Cursor body = cursor_take(file, MIN(size, cursor_remaining(file)));
        if (kind == JITDUMP_DEBUG_INFO) {
            pending = read_lines(dump, &body);
        } else if (kind == JITDUMP_CODE_LOAD) {
            read_load(dump, &body, time, pending);
            pending = (PendingLines){0};
        }
    }
}

/* The runtime reports address space that it has only reserved, fails to copy it, and closes the
 * dump (dotnet/runtime #132935). */
static bool ends_in_stub_fault(const Jitdump *dump)
{
    if (dump->end != JITDUMP_CUT_OFF || dump->codes->len == 0)
        return false;
    const JitdumpCode *last = &g_array_index(dump->codes, JitdumpCode, dump->codes->len - 1);
    return !last->bytes && strstr(last->name, "ReportStubBlock");
}

Jitdump *jitdump_parse(GBytes *contents, GError **error)
{
    Cursor file = bytes_cursor(contents);
    uint32_t magic = cursor_u32(&file);
    cursor_skip(&file, sizeof(uint32_t)); /* versions 1 and 2 have the same records */
    uint32_t header_size = cursor_u32(&file);
    cursor_seek(&file, header_size);
    if (file.failed || magic != JITDUMP_MAGIC || header_size < JITDUMP_HEADER_SIZE) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is not a jitdump, or its header is cut off");
        return NULL;
    }
    Jitdump *dump = g_new0(Jitdump, 1);
    dump->contents = g_bytes_ref(contents);
    dump->codes = g_array_new(false, false, sizeof(JitdumpCode));
    dump->line_tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    read_records(dump, &file);
    if (ends_in_stub_fault(dump))
        dump->end = JITDUMP_STUB_FAULT;
    g_array_sort(dump->codes, compare_times);
    return dump;
}

Jitdump *jitdump_open(const char *path, GError **error)
{
    g_autoptr(GBytes) contents = bytes_map_file(path, error);
    Jitdump *dump = contents ? jitdump_parse(contents, error) : NULL;
    if (!dump)
        g_prefix_error(error, "cannot read %s: ", path);
    return dump;
}

void jitdump_free(Jitdump *dump)
{
    if (!dump)
        return;
    g_array_unref(dump->codes);
    g_ptr_array_unref(dump->line_tables);
    g_bytes_unref(dump->contents);
    g_free(dump);
}

const JitdumpCode *jitdump_find_range(const Jitdump *dump, uint64_t start, uint64_t stop)
{
    const JitdumpCode *covering = NULL;
    for (guint i = dump->codes->len; i-- > 0;) {
        const JitdumpCode *code = &g_array_index(dump->codes, JitdumpCode, i);
        if (!code->bytes || start < code->address || start >= code->address + code->size)
            continue;
        if (start == code->address && stop == code->address + code->size)
            return code;
        if (!covering)
            covering = code;
    }
    return covering;
}

const JitdumpCode *jitdump_find_index(const Jitdump *dump, uint64_t index)
{
    for (guint i = 0; i < dump->codes->len; i++) {
        const JitdumpCode *code = &g_array_index(dump->codes, JitdumpCode, i);
        if (code->index == index && code->bytes)
            return code;
    }
    return NULL;
}

const JitdumpLine *jitdump_line_at(const JitdumpCode *code, uint64_t address)
{
    guint before = COUNT_WHILE(code->line_count, i, code->lines[i].address <= address);
    return before ? &code->lines[before - 1] : NULL;
}
