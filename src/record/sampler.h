/* Samples chosen processes, and those that they start, through perf_event_open. */
#pragma once

#include <sys/types.h>

#include "profile/record.h"
#include "record/events.h"

typedef struct Sampler Sampler;

/* Checks that each EventSpec can be sampled here. If that fails for want of permission, `*refusal`
 * is the errno, and else 0. With `most_stack` bytes, samples have a chain of callers and a copy of
 * up to that much stack. The sampler keeps a reference to `events`. */
Sampler *sampler_new(GArray *events, unsigned frequency, uint32_t most_stack, int *refusal,
                     GError **error);
void sampler_free(Sampler *sampler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sampler, sampler_free)

/* Whether time in the kernel can be seen. */
bool sampler_sees_kernel(const Sampler *sampler);

/* Starts on all threads of a process. One that has gone is no error. */
bool sampler_add_process(Sampler *sampler, pid_t pid, GError **error);

void sampler_enable(Sampler *sampler, bool on);

/* Readable when a buffer is filling up, or a burst is to begin or end: sampler_drain does that. */
int sampler_fd(const Sampler *sampler);

/* Sends what the kernel has written since the last call, in time order. */
void sampler_drain(Sampler *sampler, const RecordSink *sink);

/* Stops for good, and sends what is left. */
void sampler_finish(Sampler *sampler, const RecordSink *sink);

/* Has it look out for threads that switch often, if it samples CPU time alone. */
void sampler_allow_bursts(Sampler *sampler);
/* If it has seen those, goes over to bursts (bursts.h) for good, on the family of `pid` and on all
 * that it has sampled. True the one time that it does; mappings made meanwhile go unreported. */
bool sampler_begin_bursts(Sampler *sampler, pid_t pid, const RecordSink *sink);
bool sampler_is_in_burst(const Sampler *sampler);

/* Whether the kernel ever lowered the rate because sampling took too much of a CPU. */
bool sampler_was_throttled(const Sampler *sampler);
