/* Decodes what the kernel writes into a perf ring buffer. */
#pragma once

#include "profile/record.h"

/* The perf_event_attr.sample_type that this decoder expects. */
uint64_t perf_record_sample_type(bool stacks);

typedef struct {
    uint64_t time;
    uint32_t type;
    uint16_t misc;
    uint16_t size;
    const uint8_t *body;
} PerfEntry;

/* Splits the contents of any number of rings into PerfEntry, in time order. */
GArray *perf_entries_split(const uint8_t *data, size_t size);

typedef struct {
    Record record; /* a sample's event is not filled in: `id` tells its counter */
    uint64_t id;
    uint32_t tid;
    uint64_t frames[RECORD_MAX_FRAMES];
    StackCopy copy; /* it points into the entry */
} PerfRecord;

typedef enum {
    PERF_DECODED_NOTHING,
    PERF_DECODED_RECORD,
    PERF_DECODED_THROTTLE,
    PERF_DECODED_THREAD_EXIT,
} PerfDecoded;

PerfDecoded perf_record_decode(const PerfEntry *entry, bool stacks, PerfRecord *decoded);
