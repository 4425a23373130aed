/* A table is filled once, cell by cell and row after row, and printed in any format. Users' text
 * stays text in each.
 *
 *     g_autoptr(Table) table = table_new("  method|  share>7");
 *     table_text(table, name);
 *     table_cell(table, TEXT_HOT, "%.1f%%", 100 * share);
 *     table_print(stdout, table, TABLE_TEXT);
 *
 * A column is written as the spaces that come before it on a terminal, its title, and optionally
 * `>` (to the right) or `<` with a least width. A table with no titles has no row for them. */
#pragma once

#include "report/format/text.h"

typedef enum {
    TABLE_TEXT,
    TABLE_MARKDOWN, /* GitHub's. TEXT_GOOD and TEXT_HOT cells are bold */
    TABLE_CSV,      /* RFC 4180, with LF line ends */
} TableFormat;

typedef struct Table Table;

/* `columns` are separated by `|`. */
Table *table_new(const char *columns);
/* One more column, before any cell is added, for a title that is not a constant. */
void table_column(Table *table, const char *layout, const char *title);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

void table_cell(Table *table, TextStyle style, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* NULL is an empty cell. */
void table_text(Table *table, const char *text);
/* NaN and the infinities are empty cells. Only thus is a negative number a number in a CSV. */
void table_number(Table *table, double value, int decimals);

void table_print(FILE *out, const Table *table, TableFormat format);
/* Without the titles, for a table that goes on from another. */
void table_print_rows(FILE *out, const Table *table, TableFormat format);
/* One row with no colour or newline, for the caller to free. Row 0 has the titles. */
char *table_row(const Table *table, TableFormat format, guint row);
