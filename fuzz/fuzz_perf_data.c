#include "perf/perf_data.h"

static void touch(const Record *record, G_GNUC_UNUSED void *context)
{
    if (record->type == RECORD_MAPPING)
        g_free(g_strdup(record->mapping.path));
    if (record->type == RECORD_SAMPLE)
        g_assert(record->sample.frame_count <= RECORD_MAX_FRAMES);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) contents = g_bytes_new_static(bytes, size);
    g_autoptr(PerfData) data = perf_data_parse(contents, NULL);
    if (!data)
        return 0;
    perf_data_replay(data, &(RecordSink){touch, NULL});
    g_autoptr(GArray) markers = g_array_new(false, false, sizeof(PerfMarker));
    g_array_append_vals(markers, &(PerfMarker){0, "/jit-0.dump"}, 1);
    g_autofree char *copy = NULL;
    size_t copy_size = 0;
    FILE *out = open_memstream(&copy, &copy_size);
    perf_data_copy_with_markers(data, markers, out);
    fclose(out);
    return 0;
}
