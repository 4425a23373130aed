/* When to sample a program that switches threads often.
 *
 * A thread's sampling timer is set as it gets a CPU and cancelled as it leaves. Whenever it is due
 * before the kernel's next tick, that reprograms the hardware, for over a microsecond in a virtual
 * machine. A busy service pays so tens of thousands of times a second. It is therefore sampled
 * faster, for a small part of the time, and each sample stands for the pauses too. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    BURSTS_ONE_IN = 20, /* of the time */
    BURSTS_SPEED_UP = 8 /* of the rate */
};

/* Starts zeroed. */
typedef struct {
    guint samples;
    double switches; /* for a second of CPU time, summed over the threads that were looked at */
    bool is_frequent;
} SwitchGauge;

/* Hears of each sample, and looks at the thread of every so many. */
void switch_gauge_take(SwitchGauge *gauge, pid_t tid);

typedef struct {
    int timer; /* readable when the burst or the pause is over */
    bool is_on;
    uint64_t since_ns;
} Bursts;

/* The set of all threads in the family of `pid`, and in the processes of the `sampled` threads,
 * which may have left it. Both sets have tids for keys. */
GHashTable *bursts_find_threads(pid_t pid, GHashTable *sampled);
/* With a pause that is over. False if there are too many counters to turn, or no timer. */
bool bursts_init(Bursts *bursts, uint64_t counters);
/* Whether to turn sampling on or off now. If so, `is_on` says which, and bursts_turned follows. */
bool bursts_turn(Bursts *bursts);
/* `began_ns` is when the counters began to be turned. */
void bursts_turned(Bursts *bursts, uint64_t began_ns);
