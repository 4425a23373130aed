#include "report/annotate/rows.h"

#include <math.h>

#include "host/format.h"
#include "report/format/text.h"

AnnotateRow *page_add(Page *page, AnnotateRowKind kind, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    AnnotateRow row = {kind, g_strchomp(text_safe(text)), LISTING_NONE};
    g_array_append_val(page->rows, row);
    return &g_array_index(page->rows, AnnotateRow, page->rows->len - 1);
}

void page_append_share(GString *row, const char *title, double share)
{
    int width = MAX(SHARE_WIDTH, (int)strlen(title));
    if (isnan(share))
        g_string_append_printf(row, "%*s ", width, title);
    else if (share > 0)
        g_string_append_printf(row, "%*.2f%% ", width - 1, 100 * share);
    else
        g_string_append_printf(row, "%*s ", width, "");
}

void page_add_mark(Page *page, const char *margin, const ListingRemark *remark)
{
    page_add(page, ROW_FINDING, "%s>> finding %u: %s", margin, remark->number, remark->kind);
}
