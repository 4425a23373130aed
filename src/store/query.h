/* SQL against a store, for the code that knows what its tables mean.
 *
 * Statements run between store_begin and store_commit. The first failure is remembered and makes
 * the later statements do nothing, so a caller checks once, at the commit, which then rolls back.
 *
 * `sql` must be a string literal: prepared statements are cached by its address. `types` has a
 * letter for each parameter: i (int or guint), l (gint64), d (double; NAN is NULL), t (text or
 * NULL) and b (GBytes * or NULL). */
#pragma once

#include "store/store.h"

#include <sqlite3.h>

void store_begin(Store *store, StoreAccess access);
bool store_commit(Store *store, GError **error);
void store_abandon(Store *store);

/* Returns the number of rows changed. */
guint store_exec(Store *store, const char *sql, const char *types, ...);
gint64 store_last_id(Store *store);

/* Fails the transaction because its rows make no sense. */
void store_damaged(Store *store, const char *what);

typedef struct {
    Store *store;
    sqlite3_stmt *statement;
    int column; /* the next to read */
} Query;

Query store_query(Store *store, const char *sql, const char *types, ...);
bool query_next(Query *query);
void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

/* Each reads the next column of the row. Text is valid until the next row. */
gint64 query_integer(Query *query);
double query_real(Query *query);      /* NAN for NULL */
const char *query_text(Query *query); /* "" for NULL */
char *query_text_copy(Query *query);  /* valid UTF-8; NULL for NULL */
GBytes *query_bytes(Query *query);    /* NULL for NULL */

/* Inserts the row at which `from` stands into a table with the same columns, but with `first` as
 * its first column. */
void store_copy_row(Store *store, const char *table, gint64 first, const Query *from);
