/* A record as bytes. It is laid out once, in a function that a Codec runs in either direction, so
 * its writer and its reader cannot disagree:
 *
 *     static void note_lay_out(Codec *codec, Note *note)
 *     {
 *         CODEC_FIELD(codec, note->count);
 *         codec_string(codec, &note->text);
 *     }
 *
 * Writing changes no member. What is read points into the cursor's bytes, and a
 * failure is the cursor's. store/fields.h does the same for records with named fields. */
#pragma once

#include "wire/writer.h"

/* Exactly one of the two is set. */
typedef struct {
    Writer *out;
    Cursor *in;
} Codec;

static inline void codec_raw(Codec *codec, void *field, size_t size)
{
    if (codec->out)
        writer_bytes(codec->out, field, size);
    else
        cursor_copy(codec->in, field, size);
}

/* A number, or an array of them, as it is in memory. */
#define CODEC_FIELD(codec, field) codec_raw(codec, &(field), sizeof(field))

static inline void codec_require(Codec *codec, bool condition)
{
    if (codec->in && !condition)
        cursor_fail(codec->in);
}

static inline bool codec_is_sound(const Codec *codec)
{
    return codec->out || !codec->in->failed;
}

/* Before the fields that a record gained later. */
static inline bool codec_has_more(const Codec *codec)
{
    return codec->out || cursor_remaining(codec->in) > 0;
}

/* A varint, at most `most`. An enumeration or a flag is thus one byte. */
static inline uint64_t codec_number(Codec *codec, uint64_t value, uint64_t most)
{
    if (codec->out)
        writer_varint(codec->out, value);
    else
        value = cursor_varint(codec->in);
    codec_require(codec, value <= most);
    return codec_is_sound(codec) ? value : 0;
}

#define CODEC_NUMBER(codec, field, most)                                                           \
    ((codec)->in ? (uint64_t)((field) = codec_number(codec, 0, most))                              \
                 : codec_number(codec, field, most))

static inline void codec_string(Codec *codec, const char **text)
{
    if (codec->out)
        writer_string(codec->out, *text);
    else
        *text = cursor_string(codec->in);
}

/* NULL on failure. */
static inline const void *codec_items(Codec *codec, const void *items, size_t count, size_t size)
{
    if (codec->in)
        return cursor_array(codec->in, count, size);
    writer_bytes(codec->out, items, count * size);
    return items;
}

/* Items after their count. */
#define CODEC_ARRAY(codec, count, items)                                                           \
    (CODEC_FIELD(codec, count), (items) = codec_items(codec, items, count, sizeof *(items)),       \
     (count) = (items) ? (count) : 0)
