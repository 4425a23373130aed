/* Turns a sample's chain of frame pointers into its true callers.
 *
 * The chain skips the caller of any code that keeps no frame pointer, and goes astray where native
 * code uses that register for data. So a sample also brings a copy of the top of its stack, which
 * is unwound by what the code says of its frames. Beyond the copy the chain takes over, and its
 * gaps are filled only with what other samples agree on. The copy never reaches the recording. */
#pragma once

#include "record/code_map.h"

typedef struct Unwinder Unwinder;

/* It borrows the map. */
Unwinder *unwinder_new(CodeMap *map);
void unwinder_free(Unwinder *unwinder);

/* Fills `frames` with the callers of a RECORD_SAMPLE that has a copy of its stack, and counts them.
 * Unless `whole`, they end at the first managed frame, and a sample in managed code has none. */
uint16_t unwinder_walk(Unwinder *unwinder, const ProcessState *process, const Record *record,
                       bool whole, uint64_t frames[RECORD_MAX_FRAMES]);
