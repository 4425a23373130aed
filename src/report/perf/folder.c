#include "report/perf/folder.h"

#include <inttypes.h>

#include "report/format/output.h"
#include "report/format/text.h"
#include "report/perf/jitdump.h"

static bool write_dump(const char *path, const ProcessCode *process, GError **error)
{
    g_autoptr(Output) output = output_open(path, error);
    if (!output)
        return false;
    jitdump_write(output_stream(output), process->pid, process->codes);
    return output_commit(output, error);
}

static bool write_names(const char *folder, const ProcessCode *process, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/perf-%" PRIu32 ".map", folder, process->pid);
    g_autoptr(Output) output = output_open(path, error);
    if (!output)
        return false;
    GHashTableIter names;
    g_hash_table_iter_init(&names, process->names);
    for (void *address, *name; g_hash_table_iter_next(&names, &address, &name);) {
        g_autofree char *safe = text_safe(name);
        fprintf(output_stream(output), "%zx 0 %s\n", GPOINTER_TO_SIZE(address), safe);
    }
    return output_commit(output, error);
}

bool perf_folder_write(const char *folder, const SampledCode *sampled, const PerfData *data,
                       const char *marked_path, GError **error)
{
    g_autoptr(GArray) markers = g_array_new(false, false, sizeof(PerfMarker));
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < sampled->processes->len; i++) {
        const ProcessCode *process = sampled->processes->pdata[i];
        PerfMarker marker = {process->pid,
                             g_strdup_printf("%s/jit-%" PRIu32 ".dump", folder, process->pid)};
        g_ptr_array_add(paths, marker.path);
        g_array_append_val(markers, marker);
        if (!write_dump(marker.path, process, error))
            return false;
    }
    g_autoptr(Output) marked = output_open(marked_path, error);
    if (!marked)
        return false;
    perf_data_copy_with_markers(data, markers, output_stream(marked));
    return output_commit(marked, error);
}

bool perf_folder_write_names(const char *folder, const SampledCode *sampled, GError **error)
{
    for (guint i = 0; i < sampled->processes->len; i++)
        if (!write_names(folder, sampled->processes->pdata[i], error))
            return false;
    return true;
}
