/* How fast the CPU under a process is just now, whatever the process does.
 *
 * A core that shares its units with a busy neighbour can run at half speed for seconds on end. Two
 * runs that cannot take turns are only comparable if they met the same speed. That is seen by
 * timing a fixed loop on the process's CPU now and then, which takes under 1% of its time. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts zeroed. */
typedef struct {
    uint64_t read_ns;
    double logarithms;
    guint readings;
} Yardstick;

/* Takes a reading if one is due. */
void yardstick_step(Yardstick *yardstick, pid_t pid);
/* The loop's mean time, or 0 without a reading. */
double yardstick_slowness(const Yardstick *yardstick);
/* True also if either is 0. */
bool yardsticks_agree(double first, double second);
