/* What the files that lay out annotate_rows() share: the page so far, and its share columns. */
#pragma once

#include "listing/listing.h"
#include "report/annotate/row.h"

#define SHARE_WIDTH ((int)sizeof "100.00%" - 1)
#define TOTAL_TITLE "total" /* of the column that counts callees */

typedef struct {
    const Listing *listing;
    GArray *rows; /* AnnotateRow */
} Page;

/* Adds a row that stands for no instruction, and returns it until the next is added. */
AnnotateRow *page_add(Page *page, AnnotateRowKind kind, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* One cell of a share column with this title: blank for 0, or the title itself for NAN. */
void page_append_share(GString *row, const char *title, double share);

/* The row above a finding's instruction or line. */
void page_add_mark(Page *page, const char *margin, const ListingRemark *remark);

/* Instructions from first to last, with their source lines, arrows and loops. */
void page_add_code(Page *page, int first, int last);
/* The source lines alone. */
void page_add_source(Page *page);
