/* From the two sides' samples to the methods whose cost changed, each with its part and causes. */
#pragma once

#include "diff/takes.h"

/* Makes anew the methods and the flame graph of a difference whose verdict is set. `scale` is the
 * logarithm of the new side's CPU time over the old side's, for the same work; it is 0 and exact
 * for recordings. */
void blame_assign(Difference *difference, const Takes *takes, Estimate scale);
