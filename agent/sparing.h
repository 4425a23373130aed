/* On a machine with no idle CPU, what the agent causes the host loses. Under WATCH_SPARING such
 * work is spread out, by rests of the threads that no request waits for. */
#pragma once

#include <stdint.h>

/* Rests the calling thread, in proportion to what it has done since `start_ns`. */
void sparing_rest(uint64_t start_ns);

/* Counting requests wakes the framework's tracing code, which the runtime then optimises all at
 * once. For a while from this call, its background compiler rests after each method: 6 s in all at
 * most. */
void sparing_expect_compilations(void);
void sparing_compilation_started(void);
void sparing_compilation_finished(void);
