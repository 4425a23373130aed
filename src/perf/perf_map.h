/* Reads a perf-PID.map: one "ADDRESS SIZE NAME" line for each piece of generated code, with both
 * numbers in hexadecimal, with or without 0x. Lines of any other form are passed over. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct PerfMap PerfMap;

PerfMap *perf_map_open(const char *path, GError **error);
PerfMap *perf_map_parse(const char *text, size_t size);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* The name of what starts at this address, the last one if it was used again; or NULL. */
const char *perf_map_name(const PerfMap *map, uint64_t address);
