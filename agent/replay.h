/* Makes a recorded PGO profile look like a live one to the JIT.
 *
 * The runtime reads a profile from a file only with Dynamic PGO off, and from .NET 9 on it tells
 * the JIT so. The JIT then treats methods and inlinees that have no counts differently, and a
 * method of 5,000 bytes can become one of 300. That is undone here, in trials that replay a profile
 * and in no other process. The profiles built into ReadyToRun libraries are used either way. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    REPLAY_PREFIX_SLOTS = 2,
    REPLAY_SLOTS = 256
};

typedef struct {
    pthread_once_t once;
    _Atomic uintptr_t first_seen; /* the runtime's table of ICorJitInfo's methods */
    const uintptr_t *original;    /* the same, if it was recognised */
    unsigned query_slot;
    uintptr_t table[REPLAY_PREFIX_SLOTS + REPLAY_SLOTS]; /* a C++ vtable has data before slot 0 */
    uintptr_t forgetful[REPLAY_PREFIX_SLOTS + REPLAY_SLOTS];
} Replay;

/* Before each compilation of a process that replays, from its first on, with the ICorJitInfo.
 * A JIT with `other_settings` may find a callee too long that the default inlines. The runtime is
 * not told, or it would refuse that callee to every later variant. */
void replay_adjust(void *jit_info, bool other_settings);

/* Whether this is the code of getExpectedTargetArchitecture, which only returns a constant. */
bool replay_is_architecture_query(uintptr_t function);
