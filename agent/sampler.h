/* Samples CPU time with a timer for each thread, where perf_event_open is refused.
 * Only the worker calls these. */
#pragma once

#include "wire/messages.h"

#include <signal.h>
#include <stdatomic.h>

typedef struct SampleSlot SampleSlot;

typedef struct {
    /* Shared with the signal handler. The slots are never freed, since a signal may be under way.
     */
    SampleSlot *slots;
    void (*runtime_handler)(int, siginfo_t *, void *);
    atomic_uint next_slot;
    atomic_uint lost;
    atomic_bool stacks;
    _Atomic uint64_t period_ns; /* 0 while stopped. */
    /* The worker's own. */
    Writer timers; /* An array of ThreadTimer, sorted by thread id. */
    uint64_t scanned_ns;
    bool complained;
} Sampler;

enum {
    SAMPLER_STEP_MS = 10
};

void sampler_configure(const SamplingMessage *sampling);
bool sampler_is_running(void);
/* Sends the samples that were taken, and gives new threads a timer. */
void sampler_step(void);
/* Only the sending. Any thread may call it. */
void sampler_drain(void);
