/* Reads a recording as a stream, one record at a time, so memory holds the profile and not the
 * file as well. Reading stops at the first record that is cut short or malformed. */
#include "profile/recording.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "host/clock.h"
#include "host/error.h"
#include "profile/recording_file.h"
#include "profile/state.h"
#include "stats/spell.h"

typedef enum {
    READ_RECORD,
    READ_NO_MORE,
    READ_DAMAGED
} ReadResult;

static bool header_read(FILE *stream, GError **error)
{
    uint8_t bytes[RECORDING_MAGIC_SIZE + sizeof(uint32_t)] = {0};
    size_t size = fread(bytes, 1, sizeof bytes, stream);
    if (ferror(stream))
        return error_set_errno(error, "cannot be read");
    if (memcmp(bytes, "PERFILE2", strlen("PERFILE2")) == 0)
        return error_set(error, JITSCOPE_ERROR_DAMAGED,
                         "is perf's own file: read it with `perf report`, or make a recording with "
                         "`jitscope record`");
    if (memcmp(bytes, RECORDING_MAGIC, MIN(size, RECORDING_MAGIC_SIZE)) != 0)
        return error_set(error, JITSCOPE_ERROR_DAMAGED,
                         "is not a jitscope recording; make one with `jitscope record`");
    Cursor in = cursor_make(bytes, size);
    cursor_skip(&in, RECORDING_MAGIC_SIZE);
    uint32_t version = cursor_u32(&in);
    if (version > RECORDING_VERSION)
        return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                         "was written by a newer jitscope (format %u; this one reads up to %d); "
                         "upgrade to read it",
                         version, RECORDING_VERSION);
    return true;
}

static ReadResult record_read(FILE *stream, Writer *buffer, Profile *profile)
{
    uint8_t size_bytes[sizeof(uint32_t)];
    Cursor in = cursor_make(size_bytes, fread_unlocked(size_bytes, 1, sizeof size_bytes, stream));
    uint32_t size = cursor_u32(&in);
    if (in.failed)
        return READ_NO_MORE;
    writer_reset(buffer);
    uint8_t *body = size <= RECORDING_MAX_RECORD ? writer_extend(buffer, size) : NULL;
    if (!body)
        return READ_DAMAGED;
    if (fread_unlocked(body, 1, size, stream) != size)
        return READ_NO_MORE;
    in = cursor_make(body, size);
    Record record;
    Message message;
    if (!record_decode(&in, &record, &message))
        return READ_DAMAGED;
    profile_apply(profile, &record);
    return READ_RECORD;
}

static void ending_note(Profile *profile, ReadResult result)
{
    Spelt length =
        spell_duration((double)(profile->end_time - profile->start_time) / NS_PER_SECOND);
    if (result == READ_DAMAGED)
        doubts_add(profile->notes, "recording-damaged",
                   "The recording is damaged after %s. The rest is left out.", length.text);
    else
        doubts_add(profile->notes, "recording-cut-short",
                   "The recording is cut short after %s: jitscope was killed or is "
                   "still recording, the disk was full, or the copy is incomplete.",
                   length.text);
}

/* An error's message continues a sentence that begins with the file's name. */
static Profile *stream_read(FILE *stream, GError **error)
{
    if (!header_read(stream, error))
        return NULL;
    g_autoptr(Profile) profile = profile_new();
    WRITER_AUTO(buffer);
    ReadResult result = READ_RECORD;
    while (result == READ_RECORD && !profile->complete)
        result = record_read(stream, &buffer, profile);
    if (ferror(stream)) {
        error_set_errno(error, "cannot be read");
        return NULL;
    }
    if (!profile->complete && profile->events->len == 0) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "%s before its first sample; record again",
                  result == READ_DAMAGED ? "is damaged" : "is empty or cut short");
        return NULL;
    }
    if (!profile->complete)
        ending_note(profile, result);
    profile_resolve(profile, PROFILE_FOREVER);
    return g_steal_pointer(&profile);
}

static Profile *stream_read_and_close(FILE *stream, const char *name, GError **error)
{
    if (!stream) {
        error_set(error, JITSCOPE_ERROR_FAILED, "cannot open %s: %s%s", name, g_strerror(errno),
                  errno == ENOENT ? "; make a recording with `jitscope record -- COMMAND`, or name "
                                    "one with -i"
                                  : "");
        return NULL;
    }
    Profile *profile = stream_read(stream, error);
    (void)fclose(stream);
    if (!profile)
        g_prefix_error(error, "%s ", name);
    return profile;
}

Profile *recording_load(const char *path, GError **error)
{
    return stream_read_and_close(fopen(path, "rbe"), path, error);
}

Profile *recording_parse(const uint8_t *data, size_t size, GError **error)
{
    return stream_read_and_close(fmemopen((void *)data, size, "rb"), "the recording", error);
}
