/* The values that one process has yielded, and which of them may be believed.
 *
 * A value counts only if all of its work was done by the code under test, so each knows an
 * interval that surely holds its work. Lines that were read together (a buffered or flooding
 * program) cannot be told apart in time, and become one entry with their mean. */
#pragma once

#include "run/run.h"

typedef struct {
    uint64_t start_ns, end_ns;
    uint64_t index; /* how many values the program gave before it */
    uint64_t count; /* how many it stands for */
    double cost;
} TimedValue;

typedef struct {
    GArray *entries; /* TimedValue, in order */
    uint64_t count;  /* of all values so far, forgotten ones too */
    uint64_t last_ns;
} Timings;

/* The entries that lie wholly inside the times, from an index on. A `to_ns` of 0 means no end. */
typedef struct {
    uint64_t from_ns, to_ns;
    uint64_t from_index;
} Window;

typedef struct {
    const TimedValue *first;
    guint entries;
    uint64_t values;
    uint64_t span_ns;
} Selection;

void timings_init(Timings *timings);
void timings_clear(Timings *timings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Timings, timings_clear)

void timings_add(Timings *timings, const SubjectValue *value);
/* Drops all but the last entry, which may still grow. */
void timings_forget(Timings *timings);

/* Valid until the timings change. */
Selection timings_select(const Timings *timings, Window window);
/* Of a selection that is not empty. */
double selection_median(Selection selection);
