/* Names for the runtime's native helpers, which its stripped library does not give. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
} Helpers;

/* "CORINFO_HELP_NEWSFAST" and the like, or NULL. */
const char *helper_name(uintptr_t address);
