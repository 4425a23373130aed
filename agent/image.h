/* What the agent reads from an assembly's image in memory (ECMA-335 II.25). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The size of the loaded image; 0 if it cannot be read. */
uint32_t image_size(uintptr_t base);
/* The address of its metadata, or 0. A flat image is laid out as its file is. */
uintptr_t image_find_metadata(uintptr_t base, bool is_flat, uint32_t *size);
