/* Reads of the runtime's structures at addresses that may be anything. Between snapshot_begin and
 * snapshot_end, the calling thread asks the kernel for a whole block and keeps it, so what it reads
 * may be as old as that stretch. Not for signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void snapshot_begin(void);
void snapshot_end(void);

bool snapshot_read(uintptr_t address, void *destination, size_t size);
/* The pointer stored at the address, or 0. */
uintptr_t snapshot_read_pointer(uintptr_t address);
