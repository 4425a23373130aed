/* Names the native and ReadyToRun functions that samples fall in, from the files on this machine.
 * That happens while recording, so that a recording needs none of those files later. */
#pragma once

#include "profile/state.h"

typedef struct Symbolizer Symbolizer;

/* The sink must apply its records to the profile. Naming the kernel's functions is optional
 * because reading their list takes a tenth of a second. */
Symbolizer *symbolizer_new(Profile *profile, RecordSink sink, bool name_kernel);
void symbolizer_free(Symbolizer *symbolizer);

/* Sends a record for each function of this RECORD_SAMPLE that the profile does not know yet. */
void symbolizer_visit(Symbolizer *symbolizer, const Record *record);
