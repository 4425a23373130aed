/*
 * The source-only view. A line's own share is of the instructions that came from it; its total adds
 * those of the methods inlined or called there. Without a PDB, the rows are IL offsets.
 */
#include "report/annotate/rows.h"

#include <math.h>

#include "report/annotate/labels.h"

#define INLINEES_TITLE "with inlinees"

/* Shares by row: each event's own, then, if anything was inlined or called, the first event's
 * totals. */
typedef struct {
    GPtrArray *titles, *shares;
} Columns;

static void columns_clear(Columns *columns)
{
    g_ptr_array_unref(columns->titles);
    g_ptr_array_unref(columns->shares);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Columns, columns_clear)

static Columns columns_make(const Listing *listing,
                            double *(*shares)(const Listing *, guint event, bool total))
{
    Columns columns = {g_ptr_array_new(), g_ptr_array_new_with_free_func(g_free)};
    for (guint event = 0; event < listing->events->len; event++) {
        g_ptr_array_add(columns.titles, (char *)listing_event(listing, event)->name);
        g_ptr_array_add(columns.shares, shares(listing, event, false));
    }
    if (listing_has_callees(listing) || (listing->events->len > 0 && listing->frames->len > 1)) {
        g_ptr_array_add(columns.titles,
                        listing_has_callees(listing) ? TOTAL_TITLE : INLINEES_TITLE);
        g_ptr_array_add(columns.shares, shares(listing, 0, true));
    }
    return columns;
}

static void add_titles(Page *page, const Columns *columns, const char *heading)
{
    page_add(page, ROW_NOTE, "%s", "");
    page_add(page, ROW_HEADING, "%s", heading);
    g_autoptr(GString) titles = g_string_new(NULL);
    for (guint i = 0; i < columns->titles->len; i++)
        page_append_share(titles, columns->titles->pdata[i], NAN);
    if (titles->len > 0)
        page_add(page, ROW_NOTE, "%s", titles->str);
}

/* LISTING_NONE gives a row without shares. */
static void add_row(Page *page, const Columns *columns, int index, const char *text)
{
    g_autoptr(GString) row = g_string_new(NULL);
    double heat = 0;
    for (guint i = 0; i < columns->titles->len; i++) {
        double share = index == LISTING_NONE ? 0 : ((double *)columns->shares->pdata[i])[index];
        page_append_share(row, columns->titles->pdata[i], share);
        heat = i == 0 || (i + 1 == columns->titles->len && listing_has_callees(page->listing))
                   ? share
                   : heat;
    }
    page_add(page, ROW_SOURCE, "%s%s", row->str, text)->share = heat;
}

static void add_marks(Page *page, const Columns *columns, const ListingSource *source)
{
    for (guint i = 0; i < page->listing->remarks->len; i++) {
        const ListingRemark *remark = listing_remark(page->listing, i);
        if (remark->file != source->file || remark->line != source->number)
            continue;
        g_autoptr(GString) margin = g_string_new("       ");
        for (guint column = 0; column < columns->titles->len; column++)
            page_append_share(margin, columns->titles->pdata[column], 0);
        page_add_mark(page, margin->str, remark);
    }
}

static void add_files(Page *page)
{
    const Listing *listing = page->listing;
    g_auto(Columns) columns = columns_make(listing, listing_source_shares);
    for (int i = 0; i < (int)listing->sources->len; i++) {
        const ListingSource *source = listing_source(listing, i);
        if (i == 0 || source[-1].file != source->file)
            add_titles(page, &columns, source->file);
        else if (source[-1].number + 1 != source->number)
            add_row(page, &columns, LISTING_NONE, "    …");
        g_auto(GStrv) parts = g_strsplit(source->text ? source->text : "", "\t", -1);
        g_autofree char *untabbed = g_strjoinv("    ", parts);
        g_autofree char *text = g_strdup_printf("%5u  %s", source->number, untabbed);
        add_marks(page, &columns, source);
        add_row(page, &columns, i, text);
    }
}

static int il_order(const void *left, const void *right, void *listing)
{
    const ListingLine *a = listing_line((Listing *)listing, *(const int *)left);
    const ListingLine *b = listing_line((Listing *)listing, *(const int *)right);
    if (a->frame != b->frame)
        return a->frame - b->frame;
    return (a->il_offset > b->il_offset) - (a->il_offset < b->il_offset);
}

/* The lines that count for no source line. */
static void add_il_offsets(Page *page)
{
    const Listing *listing = page->listing;
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(int));
    for (int i = 0; i < (int)listing->lines->len; i++)
        if (!listing_source_line(listing, i))
            g_array_append_val(order, i);
    g_array_sort_with_data(order, il_order, (void *)listing);

    g_auto(Columns) columns = columns_make(listing, listing_line_shares);
    if (order->len > 0)
        add_titles(page, &columns, "IL offsets");
    for (guint i = 0; i < order->len; i++) {
        const ListingLine *line = listing_line(listing, g_array_index(order, int, i));
        g_autofree char *position = label_position(line);
        g_autofree char *text = g_strdup_printf(
            "%s  %s", position, label_method(listing_frame(listing, line->frame)->name));
        add_row(page, &columns, g_array_index(order, int, i), text);
    }
}

void page_add_source(Page *page)
{
    add_files(page);
    add_il_offsets(page);
    double unplaced = 0;
    for (int i = 0; i < (int)page->listing->instructions->len; i++)
        if (listing_instruction(page->listing, i)->line == LISTING_NONE)
            unplaced += listing_share(page->listing, 0, i);
    if (unplaced > 0) {
        page_add(page, ROW_NOTE, "%s", "");
        page_add(page, ROW_NOTE,
                 "%.2f%% of the samples fell in a prolog, an epilog or other code with no line.",
                 100 * unplaced);
    }
}
