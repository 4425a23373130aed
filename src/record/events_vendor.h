/* The CPU vendors' own names for events, from libpfm. It has a file to itself because libpfm
 * brings its own copy of the kernel's perf_event.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t type;
    uint64_t config, config1;
} VendorEvent;

/* Finds a name such as "mem_load_retired.l3_miss" among the events of this machine's CPU. */
bool vendor_event_find(const char *name, VendorEvent *event);
