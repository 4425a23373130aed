/* Makes a single-file program look like any other. Its runtime gives its assemblies no paths, and
 * the kernel sees their code as part of the executable, or as generated if it was compressed. */
#pragma once

#include "profile/record.h"

typedef struct SingleFiles SingleFiles;

SingleFiles *single_files_new(void);
void single_files_free(SingleFiles *programs);

/* Sends a RECORD_AGENT on. A bundled module gets its path (see symbols/bundle.h), and the mappings
 * of its precompiled code go before it. */
void single_files_send(SingleFiles *programs, const Record *record, const RecordSink *sink);
