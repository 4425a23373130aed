/* Where a run's timings come from. Each source is one file in sources/, which fills in this table
 * and adds to the run's timings. docs/architecture.md has the recipe. */
#pragma once

#include "target/target.h"

typedef struct Run Run;

typedef struct {
    const char *noun;    /* for the subject, in messages */
    const char *unit;    /* of a cost */
    const char *silence; /* why a run has no timing, as a sentence */
    bool whole;          /* one timing, when the program ends */
    bool iterates; /* repeats one operation until it is stopped, with no side effects to speak of */
    uint32_t watch; /* what it asks of the agent, if that is loaded */

    /* Each may be NULL. An error is for Ctrl-C and the like; run_fail says what the program did. */
    bool (*prepare)(Run *run, GError **error); /* before the launch */
    void (*observe)(Run *run, const TargetEvent *event);
    bool (*step)(Run *run, GError **error); /* after each batch of events, or a short wait */

    size_t state_size; /* of Run.state, which starts zeroed */
    void (*clear)(void *state);
} TimingSource;

extern const TimingSource source_whole, source_lines, source_benchmark, source_load;
