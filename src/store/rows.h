/* The numbered rows of a table that belong to one row of another, as records (store/fields.h):
 *
 *     for (g_auto(Rows) rows = rows_under(&method, "slices", "slice", count); rows_next(&rows);)
 *         slice_lay_out(&rows.fields, fields_element(&rows.fields, slices, rows.index));
 *
 * Writing adds or updates `count` rows, but for those that were given no field. Reading goes
 * through those that are stored. A row that fails, or is missing, fails the transaction. */
#pragma once

#include "store/fields.h"
#include "store/query.h"

typedef struct {
    Fields fields;
    guint index, count;
    const char *table, *number; /* the column that holds `index`, or NULL for a lone row */
    json_t *key;                /* the columns that tell this row from all others */
    Query query;
} Rows;

/* The one row with this id. It is written by rows_next. */
Rows rows_by_id(Store *store, StoreAccess access, const char *table, const char *column, gint64 id);
Rows rows_under(const Rows *owner, const char *table, const char *number, guint count);
bool rows_next(Rows *rows);
void rows_clear(Rows *rows);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rows, rows_clear)
