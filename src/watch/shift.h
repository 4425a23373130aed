/* Tells from the latest samples that a process has turned to other work, and stayed with it. */
#pragma once

#include "profile/tally.h"

typedef struct {
    const Method *method; /* that gained most, or else the hottest */
    double share_before, share;
    bool has_risen;
} Shift;

/* `phase` starts within the last known phase and has no end. Its start is moved on past whatever
 * has been judged. New work must have lasted for `least_seconds`. */
bool shift_find(const Profile *profile, SampleFilter *phase, double least_seconds, Shift *shift);
/* A far cheaper test, which only misses a change that leaves the methods' shares as they were. */
bool shift_is_possible(const Profile *profile, const SampleFilter *phase);
