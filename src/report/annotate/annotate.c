/* The page as a whole: its heading, the inline tree, the notes, and which code it shows. */
#include "report/annotate/annotate.h"

#include <inttypes.h>
#include <math.h>

#include "report/annotate/labels.h"
#include "report/annotate/rows.h"
#include "report/format/text.h"

enum {
    MAX_HOT_INLINEES = 12,
    MAX_TREE_INDENT = 20,
    ADVICE_WIDTH = 70,
};

static const double MIN_REGION_SHARE = 0.02;
static const double WARM_SHARE = 0.01, HOT_SHARE = 0.05;

static void row_clear(void *data)
{
    g_free(((AnnotateRow *)data)->text);
}

static bool has_samples(const Listing *listing)
{
    return listing->events->len > 0 &&
           (listing_event(listing, 0)->total > 0 || listing_has_callees(listing));
}

static void add_heading(Page *page)
{
    const Listing *listing = page->listing;
    page_add(page, ROW_HEADING, "%s%s", listing->method, listing->parameters);
    g_autoptr(GString) facts = g_string_new(NULL);
    g_string_printf(facts, "%s, %u bytes", listing->tier, listing->code_size);
    for (guint i = 0; i < listing->events->len; i++) {
        const ListingEvent *event = listing_event(listing, i);
        g_string_append_printf(facts, ", %.1f%% of %s (%" PRIu64 " sample%s)",
                               100.0 * (double)event->total / (double)MAX(event->profile_total, 1),
                               event->name, event->samples, event->samples == 1 ? "" : "s");
        if (event->called_total)
            g_string_append_printf(facts, ", %.1f%% in total with its callees",
                                   100.0 * (double)(event->total + event->called_total) /
                                       (double)event->profile_total);
    }
    page_add(page, ROW_NOTE, "%s%s", facts->str, listing->events->len ? "" : ", no samples");
}

static int hotter_frame(const void *left, const void *right, void *data)
{
    double a = ((double *)data)[*(const int *)left], b = ((double *)data)[*(const int *)right];
    return (a < b) - (a > b);
}

/* The hottest inlinees. A parent is as hot as its child and comes before it, so it is in too. */
static bool *choose_inlinees(const Listing *listing, double *shares, guint most)
{
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    for (int i = 1; i < (int)listing->frames->len; i++)
        g_array_append_val(order, i);
    g_array_sort_with_data(order, hotter_frame, shares);
    bool *chosen = g_new0(bool, listing->frames->len);
    for (guint i = 0; i < MIN(order->len, most); i++)
        chosen[g_array_index(order, int, i)] = true;
    return chosen;
}

static void add_inlinee(Page *page, int index, int depth, double share)
{
    const ListingFrame *frame = listing_frame(page->listing, index);
    g_autoptr(GString) row = g_string_new(NULL);
    if (has_samples(page->listing))
        page_append_share(row, "", share);
    g_string_append_printf(row, "%*s%s", 2 * MIN(depth, MAX_TREE_INDENT), "", frame->name);
    if (frame->call_line != LISTING_NONE) {
        g_autofree char *position = label_position(listing_line(page->listing, frame->call_line));
        g_string_append_printf(row, "  at %s", position);
    }
    if (frame->folded && !listing_frame(page->listing, frame->parent)->folded)
        g_string_append(row, ", folded into its caller's statement");
    page_add(page, ROW_NOTE, "%s", row->str);
}

static void add_inline_tree(Page *page, AnnotateView view)
{
    const Listing *listing = page->listing;
    int count = (int)listing->frames->len;
    if (count <= 1)
        return;
    guint most = view == ANNOTATE_HOT && has_samples(listing) ? MAX_HOT_INLINEES : G_MAXUINT;
    g_autofree double *shares = listing_frame_shares(listing, 0);
    g_autofree bool *chosen = choose_inlinees(listing, shares, most);
    g_autofree int *depths = g_new0(int, count);
    page_add(page, ROW_NOTE, "%s", "");
    page_add(page, ROW_HEADING, "Inlined");
    for (int i = 1; i < count; i++) {
        depths[i] = depths[listing_frame(listing, i)->parent] + 1;
        if (chosen[i])
            add_inlinee(page, i, depths[i], shares[i]);
    }
    if ((guint)count - 1 > most)
        page_add(page, ROW_NOTE, "%*s and %u more", SHARE_WIDTH + 2, "", (guint)count - 1 - most);
}

static void add_findings(Page *page)
{
    const Listing *listing = page->listing;
    if (listing->remarks->len > 0) {
        page_add(page, ROW_NOTE, "%s", "");
        page_add(page, ROW_HEADING, "Findings, with their shares of the whole program");
    }
    for (guint i = 0; i < listing->remarks->len; i++) {
        const ListingRemark *remark = listing_remark(listing, i);
        g_autofree char *file = remark->file ? g_path_get_basename(remark->file) : NULL;
        g_autofree char *place = file ? g_strdup_printf(" at %s:%u", file, remark->line) : NULL;
        page_add(page, ROW_FINDING, "%*.1f%%  finding %u: %s%s", SHARE_WIDTH - 1,
                 100 * remark->share, remark->number, remark->kind, place ? place : "");
        g_autofree char *advice = g_strdup_printf(
            "%s%s Try: %s", remark->is_certain ? "" : "Likely: ", remark->text, remark->remedy);
        g_auto(GStrv) lines = text_wrap(advice, ADVICE_WIDTH);
        for (char **line = lines; *line; line++)
            page_add(page, ROW_NOTE, "%*s%s", SHARE_WIDTH + 2, "", *line);
    }
}

static void add_notes(Page *page)
{
    const Doubts *notes = page->listing->notes;
    if (notes->len > 0)
        page_add(page, ROW_NOTE, "%s", "");
    for (guint i = 0; i < notes->len; i++)
        page_add(page, ROW_NOTE, "Note: %s", notes->items[i].text);
}

static void add_hot_regions(Page *page)
{
    const Listing *listing = page->listing;
    g_autoptr(GArray) regions = listing_hot_regions(listing);
    double shown_share = 0;
    int hidden = (int)listing->instructions->len;
    for (guint i = 0; i < regions->len; i++) {
        const ListingRegion *region = &g_array_index(regions, ListingRegion, i);
        if (i > 0 && region->share < MIN_REGION_SHARE)
            break;
        page_add(page, ROW_NOTE, "%s", "");
        page_add(page, ROW_HEADING, "Hot region %u: 0x%x to 0x%x, %.1f%% of this code's %s", i + 1,
                 listing_instruction(listing, region->first)->offset,
                 listing_instruction(listing, region->last)->offset, 100 * region->share,
                 listing_has_callees(listing) ? "total" : "samples");
        page_add_code(page, region->first, region->last);
        shown_share += region->share;
        hidden -= region->last - region->first + 1;
    }
    if (hidden > 0) {
        page_add(page, ROW_NOTE, "%s", "");
        page_add(page, ROW_NOTE, "Not shown: %d instruction%s with %.1f%% of the samples.", hidden,
                 hidden == 1 ? "" : "s", 100 * fmax(1 - shown_share, 0));
    }
}

GArray *annotate_rows(const Listing *listing, AnnotateView view)
{
    Page page = {listing, g_array_new(false, false, sizeof(AnnotateRow))};
    g_array_set_clear_func(page.rows, row_clear);
    add_heading(&page);
    add_findings(&page);
    add_inline_tree(&page, view);
    add_notes(&page);
    if (view == ANNOTATE_SOURCE) {
        page_add_source(&page);
    } else if (view == ANNOTATE_HOT && has_samples(listing)) {
        add_hot_regions(&page);
    } else if (listing->instructions->len > 0) {
        page_add(&page, ROW_NOTE, "%s", "");
        page_add_code(&page, 0, (int)listing->instructions->len - 1);
    }
    return page.rows;
}

static TextStyle row_style(const AnnotateRow *row)
{
    if (row->share >= WARM_SHARE)
        return row->share >= HOT_SHARE ? TEXT_HOT : TEXT_WARNING;
    if (row->kind == ROW_FINDING)
        return TEXT_GOOD;
    if (row->kind == ROW_HEADING)
        return TEXT_BOLD;
    return row->kind == ROW_SOURCE ? TEXT_SOURCE : TEXT_PLAIN;
}

void annotate_print(FILE *out, const Listing *listing, AnnotateView view)
{
    g_autoptr(GArray) rows = annotate_rows(listing, view);
    for (guint i = 0; i < rows->len; i++) {
        const AnnotateRow *row = &g_array_index(rows, AnnotateRow, i);
        text_print(out, row_style(row), "%s", row->text);
        fputc('\n', out);
    }
}
