#include "meter.h"

#include "host/clock.h"

#include <stdatomic.h>

static _Atomic uint64_t requests, recompiling_ns;
static _Thread_local uint64_t started_ns;

void meter_take_request(void)
{
    atomic_fetch_add_explicit(&requests, 1, memory_order_relaxed);
}

void meter_recompilation_started(void)
{
    started_ns = clock_now_ns();
}

void meter_recompilation_finished(void)
{
    if (started_ns)
        recompiling_ns += clock_now_ns() - started_ns;
    started_ns = 0;
}

MeterMessage meter_read(void)
{
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    return (MeterMessage){requests, (uint64_t)cpu.tv_sec * NS_PER_SECOND + (uint64_t)cpu.tv_nsec,
                          recompiling_ns};
}
