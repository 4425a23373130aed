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

/* Refuses to replace what is not a recording. While there is one at `path`, the new one is written
 * to PATH.partial. */
RecordingFile *recording_file_create(const char *path, GError **error);
/* A file that was never flushed is removed. */
void recording_file_free(RecordingFile *file);
const char *recording_file_path(const RecordingFile *file);

/* Failures are kept for the next flush. */
void recording_file_add(RecordingFile *file, const Record *record);
/* After a failure the file takes no more, and every flush reports that failure. */
bool recording_file_flush(RecordingFile *file, GError **error);

void recording_file_mark_failed(RecordingFile *file, const char *how);
/* Follows the End record. The earlier recording becomes PATH.old, as perf.data does, but a good one
 * makes way only for another. A good one ends in its End record; a failed run has a Note after it.
 */
bool recording_file_finish(RecordingFile *file, GError **error);
