#include "perf/perf_map.h"

#include <string.h>

#include "symbols/bytes.h"

struct PerfMap {
    char *text; /* cut into lines */
    GHashTable *names;
};

/* Reads a number and the blanks that must follow it. */
static bool read_field(char **at, uint64_t *value)
{
    if (!g_ascii_isxdigit(**at))
        return false;
    *value = g_ascii_strtoull(*at, at, 16);
    size_t blanks = strspn(*at, " \t");
    *at += blanks;
    return blanks > 0;
}

PerfMap *perf_map_parse(const char *text, size_t size)
{
    PerfMap *map = g_new0(PerfMap, 1);
    map->text = g_string_free(g_string_new_len(text, (gssize)size), false);
    map->names = g_hash_table_new(NULL, NULL);
    char *rest = NULL;
    for (char *line = strtok_r(map->text, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        uint64_t address, length;
        if (read_field(&line, &address) && read_field(&line, &length) && *line)
            g_hash_table_insert(map->names, GSIZE_TO_POINTER(address), line);
    }
    return map;
}

PerfMap *perf_map_open(const char *path, GError **error)
{
    g_autoptr(GBytes) text = bytes_map_file(path, error);
    return text ? perf_map_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text)) : NULL;
}

void perf_map_free(PerfMap *map)
{
    if (!map)
        return;
    g_hash_table_unref(map->names);
    g_free(map->text);
    g_free(map);
}

const char *perf_map_name(const PerfMap *map, uint64_t address)
{
    return g_hash_table_lookup(map->names, GSIZE_TO_POINTER(address));
}
