/*
 * A listing as bytes: "JSLS", a u32 version, the u32 size of the body, and the body deflated. The
 * body is the fields in the order of the transfer functions below, as LEB128 numbers and
 * NUL-terminated strings, each array after its count.
 *
 * One set of functions both writes and reads, so the two cannot drift apart. Reading checks every
 * index, and that parents come first, so whatever loads is safe to render.
 */
#include "listing/listing.h"

#include "host/error.h"
#include "symbols/bytes.h"
#include "wire/writer.h"

enum {
    BLOB_MAGIC = 0x534c534a,
    BLOB_VERSION = 1,
    MAX_EVENTS = 256,
};

/* Exactly one of `out` and `in` is set. */
typedef struct {
    Listing *listing;
    Writer *out;
    Cursor *in;
} Transfer;

static uint64_t transfer_number(Transfer *transfer, uint64_t value, uint64_t most)
{
    if (transfer->out) {
        writer_varint(transfer->out, value);
        return value;
    }
    value = cursor_varint(transfer->in);
    if (value > most)
        cursor_fail(transfer->in);
    return value > most ? 0 : value;
}

#define TRANSFER(transfer, field, most) ((field) = transfer_number(transfer, field, most))

static void transfer_optional_index(Transfer *transfer, int *index, guint count)
{
    *index = (int)transfer_number(transfer, (uint64_t)*index + 1, count) - 1;
}

static void require(Transfer *transfer, bool condition)
{
    if (transfer->in && !condition)
        cursor_fail(transfer->in);
}

static void transfer_index(Transfer *transfer, int *index, guint count)
{
    transfer_optional_index(transfer, index, count);
    require(transfer, *index != LISTING_NONE);
}

static void transfer_text(Transfer *transfer, const char **text)
{
    if (transfer->out)
        writer_string(transfer->out, *text);
    else
        *text = listing_keep(transfer->listing, cursor_string(transfer->in));
}

static void transfer_optional_text(Transfer *transfer, const char **text)
{
    if (transfer_number(transfer, *text != NULL, true))
        transfer_text(transfer, text);
}

static bool transfer_ok(const Transfer *transfer)
{
    return transfer->out || !transfer->in->failed;
}

/* Every element takes a byte at least, which bounds what a damaged count can allocate. */
static guint transfer_count(Transfer *transfer, guint count)
{
    return transfer_number(transfer, count, transfer->in ? cursor_remaining(transfer->in) : 0);
}

/* Room for the element is made only when it is reached, zeroed. */
static void *element(Transfer *transfer, GArray *array, guint index)
{
    guint size = g_array_get_element_size(array);
    if (transfer->in)
        memset(g_array_set_size(array, index + 1)->data + (size_t)index * size, 0, size);
    return array->data + (size_t)index * size;
}

typedef struct {
    guint frames, lines, sources, loops, instructions, events;
} Counts;

static void transfer_lines(Transfer *transfer, const Counts *counts)
{
    Listing *listing = transfer->listing;
    for (guint i = 0; i < counts->lines && transfer_ok(transfer); i++) {
        ListingLine *line = element(transfer, listing->lines, i);
        transfer_index(transfer, &line->frame, counts->frames);
        transfer_optional_text(transfer, &line->file);
        TRANSFER(transfer, line->number, UINT32_MAX);
        TRANSFER(transfer, line->il_offset, UINT32_MAX);
        transfer_optional_text(transfer, &line->text);
    }
    for (guint i = 0; i < counts->sources && transfer_ok(transfer); i++) {
        ListingSource *source = element(transfer, listing->sources, i);
        transfer_text(transfer, &source->file);
        TRANSFER(transfer, source->number, UINT32_MAX);
        transfer_optional_text(transfer, &source->text);
    }
}

static void transfer_frames(Transfer *transfer, const Counts *counts)
{
    Listing *listing = transfer->listing;
    require(transfer, counts->frames > 0);
    for (guint i = 0; i < counts->frames && transfer_ok(transfer); i++) {
        ListingFrame *frame = element(transfer, listing->frames, i);
        transfer_text(transfer, &frame->name);
        transfer_optional_index(transfer, &frame->parent, i);
        transfer_optional_index(transfer, &frame->call_line, counts->lines);
        TRANSFER(transfer, frame->folded, true);
        require(transfer, (frame->parent == LISTING_NONE) == (i == 0));
        require(transfer, frame->call_line == LISTING_NONE ||
                              listing_line(listing, frame->call_line)->frame == frame->parent);
    }
}

static void transfer_loops(Transfer *transfer, const Counts *counts)
{
    for (guint i = 0; i < counts->loops && transfer_ok(transfer); i++) {
        ListingLoop *loop = element(transfer, transfer->listing->loops, i);
        transfer_index(transfer, &loop->header, counts->instructions);
        transfer_optional_index(transfer, &loop->parent, i);
        TRANSFER(transfer, loop->depth, counts->loops);
    }
}

static void transfer_instructions(Transfer *transfer, const Counts *counts)
{
    Listing *listing = transfer->listing;
    uint32_t offset = 0;
    for (guint i = 0; i < counts->instructions && transfer_ok(transfer); i++) {
        ListingInstruction *instruction = element(transfer, listing->instructions, i);
        instruction->offset = offset;
        offset += TRANSFER(transfer, instruction->size, listing->code_size - offset);
        transfer_text(transfer, &instruction->text);
        transfer_text(transfer, &instruction->shape);
        transfer_text(transfer, &instruction->outline);
        transfer_optional_text(transfer, &instruction->target);
        TRANSFER(transfer, instruction->address, UINT64_MAX);
        TRANSFER(transfer, instruction->is_call, true);
        TRANSFER(transfer, instruction->inferred, true);
        TRANSFER(transfer, instruction->il_offset, UINT32_MAX);
        transfer_optional_index(transfer, &instruction->jump, counts->instructions);
        transfer_optional_index(transfer, &instruction->line, counts->lines);
        transfer_optional_index(transfer, &instruction->loop, counts->loops);
        TRANSFER(transfer, instruction->part, LISTING_EPILOG);
    }
}

static void transfer_events(Transfer *transfer, const Counts *counts)
{
    require(transfer, counts->events <= MAX_EVENTS);
    for (guint i = 0; i < counts->events && transfer_ok(transfer); i++) {
        ListingEvent *event = element(transfer, transfer->listing->events, i);
        transfer_text(transfer, &event->name);
        TRANSFER(transfer, event->samples, UINT64_MAX);
        TRANSFER(transfer, event->total, UINT64_MAX);
        TRANSFER(transfer, event->profile_total, UINT64_MAX);
        if (transfer->in)
            event->counts = g_new0(uint64_t, counts->instructions);
        for (guint n = 0; n < counts->instructions; n++)
            TRANSFER(transfer, event->counts[n], event->total);
    }
}

static void transfer_notes(Transfer *transfer)
{
    Doubts *notes = transfer->listing->notes;
    g_auto(GStrv) lines = doubts_save(notes);
    guint count = transfer_count(transfer, notes->len);
    for (guint i = 0; i < count && transfer_ok(transfer); i++) {
        const char *line = transfer->out ? lines[i] : NULL;
        transfer_text(transfer, &line);
        if (transfer->in && line)
            doubts_load(notes, line);
    }
}

static void transfer_listing(Transfer *transfer)
{
    Listing *listing = transfer->listing;
    transfer_text(transfer, &listing->method);
    transfer_text(transfer, &listing->parameters);
    transfer_text(transfer, &listing->tier);
    TRANSFER(transfer, listing->address, UINT64_MAX);
    TRANSFER(transfer, listing->code_size, UINT32_MAX);

    Counts counts;
    counts.lines = transfer_count(transfer, listing->lines->len);
    counts.sources = transfer_count(transfer, listing->sources->len);
    counts.frames = transfer_count(transfer, listing->frames->len);
    counts.loops = transfer_count(transfer, listing->loops->len);
    counts.instructions = transfer_count(transfer, listing->instructions->len);
    counts.events = transfer_count(transfer, listing->events->len);
    transfer_lines(transfer, &counts);
    transfer_frames(transfer, &counts);
    transfer_loops(transfer, &counts);
    transfer_instructions(transfer, &counts);
    transfer_events(transfer, &counts);
    transfer_notes(transfer);
}

GBytes *listing_save(const Listing *listing)
{
    WRITER_AUTO(body);
    /* Writing stores each field back as it was. */
    transfer_listing(&(Transfer){.listing = (Listing *)listing, .out = &body});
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
        transfer_listing(&(Transfer){.listing = listing, .in = &in});
        if (!in.failed)
            return g_steal_pointer(&listing);
        error_set(error, JITSCOPE_ERROR_DAMAGED, "it is damaged");
    }
    g_prefix_error(error, "cannot read the stored listing: ");
    return NULL;
}
