/* What trials take from a process at work, and the rests that hold it to a stated cost.
 *
 * Time is lost while it is sampled, while callers wait for the JIT, and while a slower variant
 * runs. That is a debt, which passing time pays off at TOLL_SHARE. No trial begins while there is a
 * debt to speak of, so a second loses that share, plus one trial's loss at most. Memory is never
 * paid off. */
#pragma once

#include "record/clock/sample_clock.h"

#define TOLL_SHARE 0.05
/* Not metered, but taken on the high side, as parts of a web service's time: being sampled, with
 * jitscope's own work on the samples; and having its requests counted, which never pauses. */
#define TOLL_OF_SAMPLING 0.25
#define TOLL_OF_COUNTING 0.05
#define TOLL_MOST_BYTES 16e6

/* Starts zeroed. Times are seconds on any one clock. */
typedef struct {
    double debt, charged_at;
    double lost;          /* in all */
    double longest_stall; /* of one swap */
    guint swaps, withdrawn;
} Toll;

void toll_charge(Toll *toll, double now, double seconds_lost);
/* When the next trial may begin. */
double toll_due(const Toll *toll);

/* The memory that so many recompiled bodies hold for good, the runtime's records included. */
double toll_bytes(uint64_t bodies, uint64_t code_bytes);

/* The process's CPU time for equal work, over what it takes when the varied methods have
 * `usual_share` of it; and whether that is above 1 by too much to be chance. */
double toll_slowdown(SampleReading reading, double usual_share);
bool toll_is_clearly_slower(SampleReading reading, double usual_share);
