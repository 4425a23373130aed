/* The listing's storage, and the sums and regions that renderers ask for. */
#include "listing/listing.h"

#include "host/order.h"

enum {
    STRING_CHUNK_SIZE = 4096,
    REGION_GAP = 12,        /* this many instructions without samples end a region */
    REGION_MARGIN = 3,      /* instructions of context on either side */
    REGION_WHOLE_LOOP = 80, /* a loop up to this long is never shown in part */
};

static void event_clear(void *data)
{
    g_free(((ListingEvent *)data)->counts);
    g_free(((ListingEvent *)data)->called);
}

Listing *listing_new(const char *method, const char *tier)
{
    Listing *listing = g_new0(Listing, 1);
    listing->strings = g_string_chunk_new(STRING_CHUNK_SIZE);
    listing->method = listing_keep(listing, method);
    listing->parameters = "";
    listing->tier = listing_keep(listing, tier);
    listing->instructions = g_array_new(false, false, sizeof(ListingInstruction));
    listing->lines = g_array_new(false, false, sizeof(ListingLine));
    listing->sources = g_array_new(false, false, sizeof(ListingSource));
    listing->frames = g_array_new(false, false, sizeof(ListingFrame));
    listing->loops = g_array_new(false, false, sizeof(ListingLoop));
    listing->remarks = g_array_new(false, false, sizeof(ListingRemark));
    listing->events = g_array_new(false, false, sizeof(ListingEvent));
    g_array_set_clear_func(listing->events, event_clear);
    listing->notes = doubts_new();
    return listing;
}

void listing_free(Listing *listing)
{
    if (!listing)
        return;
    g_array_unref(listing->instructions);
    g_array_unref(listing->lines);
    g_array_unref(listing->sources);
    g_array_unref(listing->frames);
    g_array_unref(listing->loops);
    g_array_unref(listing->events);
    g_array_unref(listing->remarks);
    doubts_free(listing->notes);
    g_string_chunk_free(listing->strings);
    g_free(listing);
}

const char *listing_keep(Listing *listing, const char *text)
{
    return text ? g_string_chunk_insert_const(listing->strings, text) : NULL;
}

int listing_instruction_at(const Listing *listing, uint32_t offset)
{
    guint before = COUNT_WHILE(listing->instructions->len, i,
                               listing_instruction(listing, i)->offset <= offset);
    return offset < listing->code_size ? (int)before - 1 : LISTING_NONE;
}

double listing_share(const Listing *listing, guint event, int instruction)
{
    if (event >= listing->events->len || instruction == LISTING_NONE)
        return 0;
    const ListingEvent *counted = listing_event(listing, event);
    return counted->total ? (double)counted->counts[instruction] / (double)counted->total : 0;
}

double listing_total_share(const Listing *listing, guint event, int instruction)
{
    const ListingEvent *counted =
        event < listing->events->len ? listing_event(listing, event) : NULL;
    if (!counted || !counted->called_total || instruction == LISTING_NONE)
        return listing_share(listing, event, instruction);
    return (double)(counted->counts[instruction] + counted->called[instruction]) /
           (double)(counted->total + counted->called_total);
}

bool listing_has_callees(const Listing *listing)
{
    return listing->events->len > 0 && listing_event(listing, 0)->called_total > 0;
}

int listing_calling_line(const Listing *listing, int line)
{
    int frame = listing_line(listing, line)->frame;
    while (frame != LISTING_NONE && listing_frame(listing, frame)->call_line == LISTING_NONE)
        frame = listing_frame(listing, frame)->parent;
    return frame == LISTING_NONE ? LISTING_NONE : listing_frame(listing, frame)->call_line;
}

const ListingLine *listing_source_line(const Listing *listing, int line)
{
    while (line != LISTING_NONE && !listing_line(listing, line)->file)
        line = listing_calling_line(listing, line);
    return line == LISTING_NONE ? NULL : listing_line(listing, line);
}

static double *line_shares(const Listing *listing, guint event, bool callees, bool inlinees)
{
    double *shares = g_new0(double, listing->lines->len);
    for (int i = 0; i < (int)listing->instructions->len; i++) {
        double share = (callees ? listing_total_share : listing_share)(listing, event, i);
        for (int line = listing_instruction(listing, i)->line; line != LISTING_NONE && share > 0;
             line = inlinees ? listing_calling_line(listing, line) : LISTING_NONE)
            shares[line] += share;
    }
    return shares;
}

double *listing_line_shares(const Listing *listing, guint event, bool total)
{
    return line_shares(listing, event, total, total);
}

static guint source_hash(const void *data)
{
    const ListingSource *source = data;
    return g_direct_hash(source->file) ^ source->number;
}

static gboolean source_equal(const void *left, const void *right)
{
    const ListingSource *a = left, *b = right;
    return a->file == b->file && a->number == b->number;
}

double *listing_source_shares(const Listing *listing, guint event, bool total)
{
    g_autoptr(GHashTable) sources = g_hash_table_new(source_hash, source_equal);
    for (guint i = 0; i < listing->sources->len; i++)
        g_hash_table_add(sources, listing_source(listing, i));
    g_autofree double *own = line_shares(listing, event, total, false);
    /* A recursive inline meets the same source line twice on its way out, and counts once. */
    g_autofree guint *counted_for = g_new0(guint, listing->sources->len);
    double *shares = g_new0(double, listing->sources->len);

    for (guint i = 0; i < listing->lines->len; i++) {
        for (int line = (int)i; line != LISTING_NONE; line = listing_calling_line(listing, line)) {
            ListingSource key = {listing_line(listing, line)->file,
                                 listing_line(listing, line)->number};
            const ListingSource *source = g_hash_table_lookup(sources, &key);
            if (!source)
                continue;
            ptrdiff_t index = source - listing_source(listing, 0);
            if (counted_for[index] != i + 1)
                shares[index] += own[i];
            counted_for[index] = i + 1;
            if (!total)
                break;
        }
    }
    return shares;
}

double *listing_frame_shares(const Listing *listing, guint event)
{
    double *shares = g_new0(double, listing->frames->len);
    for (int i = 0; i < (int)listing->instructions->len; i++) {
        int line = listing_instruction(listing, i)->line;
        shares[line == LISTING_NONE ? 0 : listing_line(listing, line)->frame] +=
            listing_share(listing, event, i);
    }
    for (guint frame = listing->frames->len; frame-- > 1;)
        shares[listing_frame(listing, frame)->parent] += shares[frame];
    return shares;
}

double *listing_loop_shares(const Listing *listing, guint event)
{
    double *shares = g_new0(double, listing->loops->len);
    for (int i = 0; i < (int)listing->instructions->len; i++)
        if (listing_instruction(listing, i)->loop != LISTING_NONE)
            shares[listing_instruction(listing, i)->loop] += listing_share(listing, event, i);
    for (guint loop = listing->loops->len; loop-- > 0;)
        if (listing_loop(listing, loop)->parent != LISTING_NONE)
            shares[listing_loop(listing, loop)->parent] += shares[loop];
    return shares;
}

GPtrArray *listing_inlinee_names(const Listing *listing)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 1; i < listing->frames->len; i++) {
        char *name = (char *)listing_frame(listing, i)->name;
        if (g_hash_table_add(seen, name))
            g_ptr_array_add(names, name);
    }
    return names;
}

/* From the first to the last instruction of each loop, apart from those of the loops inside it. */
static ListingRegion *loop_extents(const Listing *listing)
{
    ListingRegion *extents = g_new0(ListingRegion, listing->loops->len);
    for (int i = 0; i < (int)listing->instructions->len; i++)
        if (listing_instruction(listing, i)->loop != LISTING_NONE)
            extents[listing_instruction(listing, i)->loop].last = i;
    for (int i = (int)listing->instructions->len; i-- > 0;)
        if (listing_instruction(listing, i)->loop != LISTING_NONE)
            extents[listing_instruction(listing, i)->loop].first = i;
    return extents;
}

static void add_region(GArray *regions, ListingRegion region)
{
    while (regions->len > 0) {
        ListingRegion before = g_array_index(regions, ListingRegion, regions->len - 1);
        if (region.first - before.last > REGION_GAP - 2 * REGION_MARGIN)
            break;
        region = (ListingRegion){MIN(before.first, region.first), MAX(before.last, region.last),
                                 before.share + region.share};
        g_array_set_size(regions, regions->len - 1);
    }
    g_array_append_val(regions, region);
}

ORDER_FALLING(hotter_region, ListingRegion, it->share);

GArray *listing_hot_regions(const Listing *listing)
{
    GArray *regions = g_array_new(false, false, sizeof(ListingRegion));
    g_autofree ListingRegion *extents = loop_extents(listing);
    int count = (int)listing->instructions->len;
    for (int i = 0; i < count; i++) {
        ListingRegion region = {MAX(i - REGION_MARGIN, 0), MIN(i + REGION_MARGIN, count - 1),
                                listing_total_share(listing, 0, i)};
        int loop = listing_instruction(listing, i)->loop;
        if (loop != LISTING_NONE && extents[loop].last - extents[loop].first < REGION_WHOLE_LOOP) {
            region.first = MIN(region.first, extents[loop].first);
            region.last = MAX(region.last, extents[loop].last);
        }
        if (region.share > 0)
            add_region(regions, region);
    }
    /* A few instructions at either end are not worth leaving out. */
    if (regions->len > 0) {
        ListingRegion *first = &g_array_index(regions, ListingRegion, 0);
        ListingRegion *last = &first[regions->len - 1];
        first->first = first->first <= REGION_GAP - 2 * REGION_MARGIN ? 0 : first->first;
        last->last = count - last->last <= REGION_GAP - 2 * REGION_MARGIN ? count - 1 : last->last;
    }
    g_array_sort(regions, hotter_region);
    return regions;
}
