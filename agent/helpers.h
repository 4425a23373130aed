/* Names for the runtime's native helpers, which its stripped library does not give. */
#pragma once

#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    pthread_once_t once;
    size_t count; /* 0 if the tables were not found. */
    const char *const *names;
    const uintptr_t *fixed, *chosen;
} Helpers;

/* "CORINFO_HELP_NEWSFAST" and the like, or NULL. Only once the JIT has compiled something. */
const char *helper_name(uintptr_t address);
