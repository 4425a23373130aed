/* The agent's one state, and the few services that all its parts use.
 *
 * The runtime calls the agent on its own threads. Those callbacks describe what happened and put
 * it on the channel, which never waits. One worker thread takes the command's requests. The lock of
 * the channel is never held across a call into the runtime. */
#pragma once

#include "channel.h"
#include "clr.h"
#include "helpers.h"
#include "metadata.h"
#include "references.h"
#include "sampler.h"

#include <stdatomic.h>

typedef struct {
    ProfilerInfo *info;
    uint16_t runtime_major, runtime_minor, runtime_patch;
    bool attached;         /* The process has run without the present conversation. */
    atomic_bool shut_down; /* The runtime must not be called any more. */
    atomic_uint watch;     /* WATCH_ flags of the present conversation. */
    atomic_bool saw_unload;
    pthread_mutex_t unloading;
    /* Not 0 while the worker holds `unloading` for the listing of older code. */
    _Atomic uint64_t listing_until_ns;
    /* These belong to the worker, and to Initialize before there is one. */
    sigset_t host_signals; /* Those that the thread which loaded the agent was blocking. */
    int listener;
    bool started;
    bool rejit_enabled;
    uint64_t listing_ticks;
    Writer inbox;
    Channel channel;
    Sampler sampler;
    Helpers helpers;
    MetadataCache metadata;
    References references;
} Agent;

extern Agent agent;

/* Where the runtime was loaded from, or NULL; and a symbol that it exports, or NULL. */
const char *runtime_path(void);
void *runtime_symbol(const char *name);

/* Starts a thread that may run managed code, and says whether it could. Unlike the worker it takes
 * signals as the host's threads do, and so do the threads and processes that this code starts. */
bool host_thread_start(pthread_t *thread, void (*job)(void));

/* Copies from an address that may not be mapped. Safe in a signal handler. */
bool memory_read(uintptr_t address, void *destination, size_t size);
/* The pointer stored at such an address, or 0. */
uintptr_t memory_read_pointer(uintptr_t address);
