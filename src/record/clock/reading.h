/* What the sample clock (sample_clock.h) says of one method over one stretch of time. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Counts of samples. */
typedef struct {
    guint own;        /* in and under the method */
    guint rest;       /* under none of the varied methods */
    guint total;      /* those, and the other varied methods' */
    guint allocating; /* of its own, in allocation helpers */
    guint stale;      /* of its own, in another version of it than the one under test */
} SampleReading;

/* A variant's cost over the default's, for the whole program and for the method alone. */
typedef struct {
    double whole, method;
} SampleRatios;

/* Both are NAN if the default leaves too little of the program to serve as the clock. */
SampleRatios sample_reading_compare(SampleReading variant, SampleReading plain);

/* Whether the method leaves enough of the program to serve as the clock. */
bool sample_reading_has_clock(SampleReading reading);

void sample_reading_add(SampleReading *sum, SampleReading reading);
