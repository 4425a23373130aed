/* A recording on disk: a magic number and a version, then records, each after its size. It is only
 * ever appended to, so whatever ends the writer leaves a file that reads up to its last record. */
#pragma once

#include "profile/record.h"

#define RECORDING_MAGIC "JITSCOPE-REC"

enum {
    RECORDING_MAGIC_SIZE = sizeof RECORDING_MAGIC - 1,
    RECORDING_VERSION = 1,
    RECORDING_MAX_RECORD = MESSAGE_MAX_BODY + 1024,
};

/* Agents' messages are stored as they were sent. */
_Static_assert(WIRE_VERSION == 1, "a new wire format needs a new RECORDING_VERSION");

void recording_encode_header(Writer *out);
void recording_encode_record(Writer *out, const Record *record);

typedef struct RecordingFile RecordingFile;

/* An earlier recording at this path becomes PATH.old, as perf.data does. */
RecordingFile *recording_file_create(const char *path, GError **error);
/* A file that was never flushed is removed, and the earlier recording put back. */
void recording_file_free(RecordingFile *file);

/* Failures are kept for the next flush. */
void recording_file_add(RecordingFile *file, const Record *record);
/* After a failure the file takes no more, and every flush reports that failure. */
bool recording_file_flush(RecordingFile *file, GError **error);
