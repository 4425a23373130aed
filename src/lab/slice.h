/* One short measurement of the code that a live process now runs. */
#pragma once

#include "lab/trial.h"
#include "record/clock/sample_clock.h"

typedef struct {
    uint64_t from_ns; /* from when all the code under test is in use */
    /* Timings alone: a value counts though this much of it came before that, or before now. */
    uint64_t slack_ns;
    /* With the sample clock; else NULL. */
    SampleClock *clock;
    const CodeVersion *const *codes;
    guint count;
    uint64_t length_ns; /* of CPU time, at the least */
    bool even;          /* it need not hold whole operations */
} SliceOrder;

/* Times the next few values, unless the program ends or goes wrong. With the clock it also fills in
 * a reading for each code, and the cost is 0 if no value fell inside. */
bool slice_take(Trial *trial, const SliceOrder *order, Measurement *result, SampleReading *readings,
                GError **error);
