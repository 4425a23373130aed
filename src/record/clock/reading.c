#include "record/clock/reading.h"

#include <math.h>

static const double LEAST_CLOCK = 0.08;
/* With less unchanged rest than this, the other varied methods make a better clock than it alone.
 * Their variants are drawn apart from this method's, so they add noise and no bias. */
static const double AMPLE_REST = 0.25;
/* Keeps a count of none from being a ratio without bounds. */
static const double HALF_A_SAMPLE = 0.5;

bool sample_reading_has_clock(SampleReading reading)
{
    return reading.total > 0 && reading.total - reading.own >= LEAST_CLOCK * reading.total;
}

SampleRatios sample_reading_compare(SampleReading variant, SampleReading plain)
{
    if (variant.total == 0 || !sample_reading_has_clock(plain))
        return (SampleRatios){NAN, NAN};
    if (plain.rest < AMPLE_REST * plain.total) {
        variant.rest = variant.total - variant.own;
        plain.rest = plain.total - plain.own;
    }
    /* What the variant would have taken for the work that the default did. */
    double own = variant.own * (plain.rest + HALF_A_SAMPLE) / (variant.rest + HALF_A_SAMPLE);
    return (SampleRatios){.whole = 1 + (own - plain.own) / plain.total,
                          .method = (own + HALF_A_SAMPLE) / (plain.own + HALF_A_SAMPLE)};
}

void sample_reading_add(SampleReading *sum, SampleReading reading)
{
    sum->own += reading.own;
    sum->rest += reading.rest;
    sum->total += reading.total;
    sum->allocating += reading.allocating;
    sum->stale += reading.stale;
}
