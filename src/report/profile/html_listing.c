#include "report/profile/html_listing.h"

#include <string.h>

#include "host/order.h"
#include "report/annotate/labels.h"
#include "report/format/json.h"

enum {
    MOST_ROWS = 2000, /* of instructions; a method with more lines than this loses the idle ones */
    MARGIN = 3,
    MOST_INLINEES = 100,
    WIDEST_LINE = 300
};

typedef struct {
    const Listing *listing;
    bool *kept;          /* for each instruction */
    int *source_of_line; /* for each ListingLine, its ListingSource or LISTING_NONE */
    int *row_of_source;  /* for each ListingSource, its place in `lines` or LISTING_NONE */
} Excerpt;

static void excerpt_clear(Excerpt *excerpt)
{
    g_free(excerpt->kept);
    g_free(excerpt->source_of_line);
    g_free(excerpt->row_of_source);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Excerpt, excerpt_clear)

typedef struct {
    int instruction;
    double share;
} Spot;

ORDER_FALLING(hotter_first, Spot, it->share);

static bool *instructions_choose(const Listing *listing)
{
    int count = (int)listing->instructions->len;
    g_autoptr(GArray) spots = g_array_new(false, false, sizeof(Spot));
    for (int i = 0; i < count; i++)
        g_array_append_val(spots, ((Spot){i, listing_total_share(listing, 0, i)}));
    for (guint i = 0; i < listing->remarks->len; i++)
        if (listing_remark(listing, i)->instruction != LISTING_NONE)
            g_array_index(spots, Spot, listing_remark(listing, i)->instruction).share += 1;
    g_array_sort(spots, hotter_first);

    bool *kept = g_new0(bool, count);
    for (int rank = 0, rows = 0; rank < count && rows < MOST_ROWS; rank++) {
        int middle = g_array_index(spots, Spot, rank).instruction;
        for (int i = MAX(middle - MARGIN, 0); i <= MIN(middle + MARGIN, count - 1); i++) {
            rows += !kept[i];
            kept[i] = true;
        }
    }
    return kept;
}

/* A listing holds each text once, so its address names the file. */
static char *place_key(const char *file, uint32_t number)
{
    return g_strdup_printf("%p:%u", (const void *)file, number);
}

static int *sources_match(const Listing *listing)
{
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < listing->sources->len; i++) {
        ListingSource *source = listing_source(listing, i);
        g_hash_table_insert(places, place_key(source->file, source->number), source);
    }
    int *sources = g_new(int, listing->lines->len);
    for (guint i = 0; i < listing->lines->len; i++) {
        const ListingLine *line = listing_line(listing, i);
        g_autofree char *key = place_key(line->file, line->number);
        const ListingSource *source = g_hash_table_lookup(places, key);
        sources[i] = source ? (int)(source - listing_source(listing, 0)) : LISTING_NONE;
    }
    return sources;
}

/* The instruction's own ListingSource, and those of the calls that inlined it. */
static GArray *instruction_sources(const Excerpt *excerpt, guint index)
{
    GArray *sources = g_array_new(false, false, sizeof(int));
    for (int line = listing_instruction(excerpt->listing, index)->line; line != LISTING_NONE;
         line = listing_calling_line(excerpt->listing, line))
        if (excerpt->source_of_line[line] != LISTING_NONE)
            g_array_append_val(sources, excerpt->source_of_line[line]);
    return sources;
}

static int *sources_choose(const Excerpt *excerpt)
{
    guint count = excerpt->listing->sources->len;
    g_autofree bool *used = g_new0(bool, count);
    for (guint i = 0; i < excerpt->listing->instructions->len; i++) {
        g_autoptr(GArray) sources = excerpt->kept[i] ? instruction_sources(excerpt, i) : NULL;
        for (guint at = 0; sources && at < sources->len; at++)
            used[g_array_index(sources, int, at)] = true;
    }
    int *rows = g_new(int, count), next = 0;
    for (guint i = 0; i < count; i++)
        rows[i] = used[i] || count <= MOST_ROWS ? next++ : LISTING_NONE;
    return rows;
}

static json_t *line_text(const char *text)
{
    if (!text)
        return json_null();
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    if (g_utf8_strlen(valid, -1) <= WIDEST_LINE)
        return json_string(valid);
    *g_utf8_offset_to_pointer(valid, WIDEST_LINE) = '\0';
    return json_sprintf("%s…", valid);
}

static void lines_set(json_t *document, const Excerpt *excerpt)
{
    const Listing *listing = excerpt->listing;
    g_autofree double *shares = listing_source_shares(listing, 0, true);
    json_t *files = json_array(), *lines = json_array();
    const char *file = NULL;
    for (guint i = 0; i < listing->sources->len; i++) {
        const ListingSource *source = listing_source(listing, i);
        if (excerpt->row_of_source[i] == LISTING_NONE)
            continue;
        if (source->file != file)
            json_array_append_new(files, json_text(file = source->file));
        json_array_append_new(lines, json_pack("{sI sI sf so}", "file",
                                               (json_int_t)json_array_size(files) - 1, "line",
                                               (json_int_t)source->number, "share", shares[i],
                                               "text", line_text(source->text)));
    }
    json_object_set_new(document, "files", files);
    json_object_set_new(document, "lines", lines);
}

static json_t *remarks_json(const Listing *listing, int index)
{
    const ListingInstruction *instruction = listing_instruction(listing, index);
    const ListingLine *line =
        instruction->line == LISTING_NONE ? NULL : listing_line(listing, instruction->line);
    g_autoptr(GPtrArray) remarks = g_ptr_array_new_with_free_func(g_free);
    if (instruction->target && !strstr(instruction->text, instruction->target))
        g_ptr_array_add(remarks, g_strconcat(instruction->inferred ? "probably " : "",
                                             instruction->target, NULL));
    if (instruction->loop != LISTING_NONE &&
        listing_loop(listing, instruction->loop)->header == index)
        g_ptr_array_add(remarks, g_strdup("loop"));
    if (line && line->frame > 0)
        g_ptr_array_add(
            remarks,
            g_strconcat("in ", label_method(listing_frame(listing, line->frame)->name), NULL));
    if (line && !listing_source_line(listing, instruction->line))
        g_ptr_array_add(remarks, g_strdup_printf("IL_%04x", instruction->il_offset));
    return json_texts(remarks);
}

/* Most instructions have none of the later fields. */
static json_t *instruction_json(const Excerpt *excerpt, int index)
{
    const Listing *listing = excerpt->listing;
    const ListingInstruction *instruction = listing_instruction(listing, index);
    json_t *object = json_pack("{sI so}", "offset", (json_int_t)instruction->offset, "text",
                               json_text(instruction->text));
    g_autoptr(json_t) shares = json_array(), lines = json_array();
    g_autoptr(json_t) remarks = remarks_json(listing, index);
    double any = 0;
    for (guint event = 0; event < listing->events->len; event++) {
        double share = listing_total_share(listing, event, index);
        json_array_append_new(shares, json_real(share));
        any += share;
    }
    g_autoptr(GArray) sources = instruction_sources(excerpt, (guint)index);
    for (guint i = 0; i < sources->len; i++)
        json_array_append_new(lines,
                              json_integer(excerpt->row_of_source[g_array_index(sources, int, i)]));
    if (any > 0)
        json_object_set(object, "shares", shares);
    if (sources->len > 0)
        json_object_set(object, "lines", lines);
    if (json_array_size(remarks) > 0)
        json_object_set(object, "remarks", remarks);
    if (instruction->jump != LISTING_NONE)
        json_object_set_new(object, "jump",
                            json_integer(listing_instruction(listing, instruction->jump)->offset));
    return object;
}

/* A number stands for so many instructions that were left out. */
static json_t *instructions_json(const Excerpt *excerpt)
{
    json_t *rows = json_array();
    int count = (int)excerpt->listing->instructions->len, skipped = 0;
    for (int i = 0; i < count; i++) {
        skipped = excerpt->kept[i] ? 0 : skipped + 1;
        if (excerpt->kept[i])
            json_array_append_new(rows, instruction_json(excerpt, i));
        else if (i + 1 == count || excerpt->kept[i + 1])
            json_array_append_new(rows, json_integer(skipped));
    }
    return rows;
}

static json_t *marks_json(const Listing *listing)
{
    json_t *marks = json_array();
    for (guint i = 0; i < listing->remarks->len; i++) {
        const ListingRemark *remark = listing_remark(listing, i);
        json_int_t offset =
            remark->instruction == LISTING_NONE
                ? -1
                : (json_int_t)listing_instruction(listing, remark->instruction)->offset;
        json_array_append_new(
            marks, json_pack("{si sI}", "finding", (int)remark->number, "offset", offset));
    }
    return marks;
}

json_t *html_listing_json(const Listing *listing)
{
    g_auto(Excerpt) excerpt = {listing, instructions_choose(listing), sources_match(listing)};
    excerpt.row_of_source = sources_choose(&excerpt);
    json_t *events = json_array();
    for (guint i = 0; i < listing->events->len; i++) {
        const ListingEvent *event = listing_event(listing, i);
        json_array_append_new(
            events, json_pack("{so sI sf}", "name", json_text(event->name), "samples",
                              (json_int_t)event->samples, "share",
                              (double)event->total / (double)MAX(event->profile_total, 1)));
    }
    g_autoptr(GPtrArray) inlinees = listing_inlinee_names(listing);
    int inlinee_count = (int)inlinees->len;
    g_ptr_array_set_size(inlinees, MIN(inlinee_count, MOST_INLINEES));
    json_t *document =
        json_pack("{so sI so si so so so}", "tier", json_text(listing->tier), "code_size",
                  (json_int_t)listing->code_size, "events", events, "inlinee_count", inlinee_count,
                  "inlinees", json_texts(inlinees), "marks", marks_json(listing), "instructions",
                  instructions_json(&excerpt));
    lines_set(document, &excerpt);
    return json_set_doubts(document, "note", listing->notes);
}
