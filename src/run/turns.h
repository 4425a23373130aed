/* Timing two warm runs against each other in short turns.
 *
 * What a busy machine does to a timing changes within a tenth of a second, and a process takes
 * longer than that to warm up. So both stay alive, and are stopped and woken by signals. Only one
 * of them ever runs, always on the same CPU, and both are timed on the same pieces of work.
 * run/guard.h says whether a program can bear that. */
#pragma once

#include "run/guard.h"

typedef struct {
    Run *runs[2];         /* launched with captured streams, and each with a timing already */
    pid_t workers[2];     /* the processes that do their work */
    uint64_t value_ns;    /* about what one timing takes */
    uint64_t from_index;  /* no earlier timing counts */
    uint64_t patience_ns; /* for the next timing */
    GRand *random;
    Guard *guard; /* or NULL */

    /* Says that no more timings would count. May be NULL. */
    bool (*spoiled)(void *data);
    void *data;

    /* Set when long timings turn out not to bear being cut into turns. Worth keeping for the next
     * pair of the same program. */
    bool uncut;
} Turns;

/* Stops a run that is warm before the other, and lets it go on. */
void turns_hold(const Run *run);
void turns_release(const Run *run);

/* Gives each run's cost, or NAN for both if one failed, hung or ended too soon. Leaves both held.
 * It takes under a second, unless a few timings take longer. Fails on Ctrl-C. */
bool turns_take(Turns *turns, double costs[2], GError **error);
