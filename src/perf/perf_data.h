/* The part of perf's own perf.data that `jitscope perf` needs: where the samples fell, and a way
 * to tell `perf inject` about jitdumps that were written after the run.
 * The format is in tools/perf/Documentation/perf.data-file-format.txt in Linux. */
#pragma once

#include <stdio.h>

#include "profile/record.h"

typedef struct PerfData PerfData;

PerfData *perf_data_open(const char *path, GError **error);
/* Keeps a reference to the bytes. */
PerfData *perf_data_parse(GBytes *contents, GError **error);
void perf_data_free(PerfData *data);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfData, perf_data_free)

/* Sends its processes, mappings and user-mode addresses in time order. All samples count as the
 * first event's. */
void perf_data_replay(const PerfData *data, const RecordSink *sink);

/* perf inject learns of a jitdump from a record that says the process mapped it. */
typedef struct {
    uint32_t pid;
    char *path;
} PerfMarker;

/* Writes a copy of the file with such a record for each PerfMarker, dated at that process's first
 * mapping. From that moment perf inject drops the process's anonymous mappings, which would
 * otherwise hide the jitdump's code. */
void perf_data_copy_with_markers(const PerfData *data, const GArray *markers, FILE *out);
