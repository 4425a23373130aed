#include "perf/jitdump.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(Jitdump) dump = jitdump_parse(bytes, NULL);
    for (guint i = 0; dump && i < MIN(dump->codes->len, 100); i++) {
        const JitdumpCode *code = &g_array_index(dump->codes, JitdumpCode, i);
        const JitdumpCode *found = jitdump_find_range(dump, code->address, code->address + 1);
        g_assert(found || !code->bytes);
        if (found)
            g_free(g_memdup2(found->bytes, found->size));
        const JitdumpLine *line = jitdump_line_at(code, code->address + code->size / 2);
        g_free(g_strconcat(code->name, line ? line->file : NULL, NULL));
    }
    return 0;
}
