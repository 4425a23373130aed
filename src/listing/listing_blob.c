/*
 * A listing as bytes: "JSLS", a u32 version, the u32 size of the body, and the body deflated. The
 * body is the fields in the order of the functions below, as LEB128 numbers and
 * NUL-terminated strings, each array after its count.
 *
 * Reading checks every index, and that parents come first, so whatever loads is safe to render.
 */
#include "listing/listing.h"

#include "host/error.h"
#include "symbols/bytes.h"
#include "wire/codec.h"

enum {
    BLOB_MAGIC = 0x534c534a,
    BLOB_VERSION = 1,
    MAX_EVENTS = 256,
};

static void optional_index_lay_out(Codec *codec, int *index, guint count)
{
    *index = (int)codec_number(codec, (uint64_t)*index + 1, count) - 1;
}

static void index_lay_out(Codec *codec, int *index, guint count)
{
    optional_index_lay_out(codec, index, count);
    codec_require(codec, *index != LISTING_NONE);
}

static void text_lay_out(Codec *codec, Listing *listing, const char **text)
{
    codec_string(codec, text);
    if (codec->in)
        *text = listing_keep(listing, *text);
}

static void optional_text_lay_out(Codec *codec, Listing *listing, const char **text)
{
    if (codec_number(codec, *text != NULL, true))
        text_lay_out(codec, listing, text);
}

/* Every element takes a byte at least, which bounds what a damaged count can allocate. */
static guint count_lay_out(Codec *codec, guint count)
{
    return codec_number(codec, count, codec->in ? cursor_remaining(codec->in) : 0);
}

/* Room for the element is made only when it is reached, zeroed. */
static void *element(Codec *codec, GArray *array, guint index)
{
    guint size = g_array_get_element_size(array);
    if (codec->in)
        memset(g_array_set_size(array, index + 1)->data + (size_t)index * size, 0, size);
    return array->data + (size_t)index * size;
}

typedef struct {
    guint frames, lines, sources, loops, instructions, events;
} Counts;

static void lines_lay_out(Codec *codec, Listing *listing, const Counts *counts)
{
    for (guint i = 0; i < counts->lines && codec_is_sound(codec); i++) {
        ListingLine *line = element(codec, listing->lines, i);
        index_lay_out(codec, &line->frame, counts->frames);
        optional_text_lay_out(codec, listing, &line->file);
        CODEC_NUMBER(codec, line->number, UINT32_MAX);
        CODEC_NUMBER(codec, line->il_offset, UINT32_MAX);
        optional_text_lay_out(codec, listing, &line->text);
    }
    for (guint i = 0; i < counts->sources && codec_is_sound(codec); i++) {
        ListingSource *source = element(codec, listing->sources, i);
        text_lay_out(codec, listing, &source->file);
        CODEC_NUMBER(codec, source->number, UINT32_MAX);
        optional_text_lay_out(codec, listing, &source->text);
    }
}

static void frames_lay_out(Codec *codec, Listing *listing, const Counts *counts)
{
    codec_require(codec, counts->frames > 0);
    for (guint i = 0; i < counts->frames && codec_is_sound(codec); i++) {
        ListingFrame *frame = element(codec, listing->frames, i);
        text_lay_out(codec, listing, &frame->name);
        optional_index_lay_out(codec, &frame->parent, i);
        optional_index_lay_out(codec, &frame->call_line, counts->lines);
        CODEC_NUMBER(codec, frame->folded, true);
        codec_require(codec, (frame->parent == LISTING_NONE) == (i == 0));
        codec_require(codec, frame->call_line == LISTING_NONE ||
                                 listing_line(listing, frame->call_line)->frame == frame->parent);
    }
}

static void loops_lay_out(Codec *codec, Listing *listing, const Counts *counts)
{
    for (guint i = 0; i < counts->loops && codec_is_sound(codec); i++) {
        ListingLoop *loop = element(codec, listing->loops, i);
        index_lay_out(codec, &loop->header, counts->instructions);
        optional_index_lay_out(codec, &loop->parent, i);
        CODEC_NUMBER(codec, loop->depth, counts->loops);
    }
}

static void instructions_lay_out(Codec *codec, Listing *listing, const Counts *counts)
{
    uint32_t offset = 0;
    for (guint i = 0; i < counts->instructions && codec_is_sound(codec); i++) {
        ListingInstruction *instruction = element(codec, listing->instructions, i);
        instruction->offset = offset;
        offset += CODEC_NUMBER(codec, instruction->size, listing->code_size - offset);
        text_lay_out(codec, listing, &instruction->text);
        text_lay_out(codec, listing, &instruction->shape);
        text_lay_out(codec, listing, &instruction->outline);
        optional_text_lay_out(codec, listing, &instruction->target);
        CODEC_NUMBER(codec, instruction->address, UINT64_MAX);
        CODEC_NUMBER(codec, instruction->is_call, true);
        CODEC_NUMBER(codec, instruction->inferred, true);
        CODEC_NUMBER(codec, instruction->il_offset, UINT32_MAX);
        optional_index_lay_out(codec, &instruction->jump, counts->instructions);
        optional_index_lay_out(codec, &instruction->line, counts->lines);
        optional_index_lay_out(codec, &instruction->loop, counts->loops);
        CODEC_NUMBER(codec, instruction->part, LISTING_EPILOG);
    }
}

static void events_lay_out(Codec *codec, Listing *listing, const Counts *counts)
{
    codec_require(codec, counts->events <= MAX_EVENTS);
    for (guint i = 0; i < counts->events && codec_is_sound(codec); i++) {
        ListingEvent *event = element(codec, listing->events, i);
        text_lay_out(codec, listing, &event->name);
        CODEC_NUMBER(codec, event->samples, UINT64_MAX);
        CODEC_NUMBER(codec, event->total, UINT64_MAX);
        CODEC_NUMBER(codec, event->profile_total, UINT64_MAX);
        if (codec->in)
            event->counts = g_new0(uint64_t, counts->instructions);
        for (guint n = 0; n < counts->instructions; n++)
            CODEC_NUMBER(codec, event->counts[n], event->total);
    }
}

static void notes_lay_out(Codec *codec, Listing *listing)
{
    Doubts *notes = listing->notes;
    g_auto(GStrv) lines = doubts_save(notes);
    guint count = count_lay_out(codec, notes->len);
    for (guint i = 0; i < count && codec_is_sound(codec); i++) {
        const char *line = codec->out ? lines[i] : NULL;
        text_lay_out(codec, listing, &line);
        if (codec->in && line)
            doubts_load(notes, line);
    }
}

static void listing_lay_out(Codec *codec, Listing *listing)
{
    text_lay_out(codec, listing, &listing->method);
    text_lay_out(codec, listing, &listing->parameters);
    text_lay_out(codec, listing, &listing->tier);
    CODEC_NUMBER(codec, listing->address, UINT64_MAX);
    CODEC_NUMBER(codec, listing->code_size, UINT32_MAX);

    Counts counts;
    counts.lines = count_lay_out(codec, listing->lines->len);
    counts.sources = count_lay_out(codec, listing->sources->len);
    counts.frames = count_lay_out(codec, listing->frames->len);
    counts.loops = count_lay_out(codec, listing->loops->len);
    counts.instructions = count_lay_out(codec, listing->instructions->len);
    counts.events = count_lay_out(codec, listing->events->len);
    lines_lay_out(codec, listing, &counts);
    frames_lay_out(codec, listing, &counts);
    loops_lay_out(codec, listing, &counts);
    instructions_lay_out(codec, listing, &counts);
    events_lay_out(codec, listing, &counts);
    notes_lay_out(codec, listing);
}

GBytes *listing_save(const Listing *listing)
{
    WRITER_AUTO(body);
    listing_lay_out(&(Codec){.out = &body}, (Listing *)listing);
    uint32_t header[] = {GUINT32_TO_LE(BLOB_MAGIC), GUINT32_TO_LE(BLOB_VERSION),
                         GUINT32_TO_LE(body.size)};
    GByteArray *blob = g_byte_array_append(g_byte_array_new(), (uint8_t *)header, sizeof header);
    bytes_deflate(blob, body.data, (uint32_t)body.size);
    return g_byte_array_free_to_bytes(blob);
}

static GBytes *read_body(GBytes *blob, GError **error)
{
    Cursor header = bytes_cursor(blob);
    bool recognised = cursor_u32(&header) == BLOB_MAGIC;
    uint32_t version = cursor_u32(&header);
    uint32_t size = cursor_u32(&header);
    if (!recognised || header.failed)
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is damaged");
    else if (version != BLOB_VERSION)
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE, "a newer jitscope wrote it");
    else
        return bytes_inflate(header, size, error);
    return NULL;
}

Listing *listing_load(GBytes *blob, GError **error)
{
    g_autoptr(Listing) listing = listing_new("", "");
    g_autoptr(GBytes) body = read_body(blob, error);
    if (body) {
        Cursor in = bytes_cursor(body);
        listing_lay_out(&(Codec){.in = &in}, listing);
        if (!in.failed)
            return g_steal_pointer(&listing);
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is damaged");
    }
    g_prefix_error(error, "cannot read the stored listing: ");
    return NULL;
}
