/* Decodes the contents of a perf ring buffer. */
#include "record/perf_ring.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) entries = perf_entries_split(data, size);
    WRITER_AUTO(out);
    for (guint i = 0; i < 2 * entries->len; i++) {
        PerfRecord decoded;
        const PerfEntry *entry = &g_array_index(entries, PerfEntry, i / 2);
        if (perf_record_decode(entry, i % 2, &decoded) == PERF_DECODED_RECORD)
            record_encode(&out, &decoded.record);
    }
    return 0;
}
