/* The runtime's events, which an EventPipe session delivers on the thread that raised them. */
#pragma once

#include "wire/cursor.h"

/* Subscribes to what agent.watch needs. */
void events_start(void);
void events_stop(void);
/* Listens to allocations for a few milliseconds, on a thread of its own. It does not wait. */
void events_start_allocation_burst(void);
void events_deliver(uintptr_t provider, uint32_t event_id, Cursor payload);
