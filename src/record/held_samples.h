/* Samples wait here for a moment, with the copies of their stacks, since unwinding needs the code
 * that they fell in, and the news of that travels by another road. */
#pragma once

#include "record/unwinder.h"

typedef struct HeldSamples HeldSamples;

/* Samples leave through `sink`: with all their callers if `stacks`, else up to a managed one. */
HeldSamples *held_samples_new(Profile *profile, CodeMap *map, bool stacks, RecordSink sink);
void held_samples_free(HeldSamples *held);

/* Copies a RECORD_SAMPLE that has a copy of its stack. */
void held_samples_add(HeldSamples *held, const Record *record);

/* Unwinds and sends those that were taken before `time`. */
void held_samples_release(HeldSamples *held, uint64_t time);
