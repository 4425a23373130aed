#include <string.h>

#include "perf/perf_map.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(PerfMap) map = perf_map_parse((const char *)data, size);
    g_autofree char *start = g_strndup((const char *)data, MIN(size, 20));
    const char *name = perf_map_name(map, g_ascii_strtoull(start ? start : "", NULL, 16));
    g_assert(!name || (*name && !strchr(name, '\n')));
    return 0;
}
