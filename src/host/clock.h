/* Every time in jitscope is on CLOCK_MONOTONIC, the clock that the agent, the kernel's samples
 * and the runtime's jitdump share. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline double clock_now_seconds(void)
{
    return (double)clock_now_ns() / NS_PER_SECOND;
}
