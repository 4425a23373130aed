/* SQL against a store, for the code that knows what its tables mean.
 *
 * Statements run between store_begin and store_commit. The first failure is remembered and makes
 * the later statements do nothing, so a caller checks once, at the commit, which then rolls back.
 * A transaction within another is a part of it, and leaves its error to the outer commit.
 *
 * `sql` must be a string literal: prepared statements are cached by its address. `types` has a
 * letter for each parameter: i (int or guint), l (gint64), t (text or
 * NULL) and b (GBytes * or NULL). */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Store Store;

typedef enum {
    STORE_READ,  /* must exist, and its contents are never changed */
    STORE_WRITE, /* created if missing, and proved writable before any long work starts */
} StoreAccess;

void store_begin(Store *store, StoreAccess access);
bool store_commit(Store *store, GError **error);
void store_abandon(Store *store);

/* Returns the number of rows changed. */
guint store_exec(Store *store, const char *sql, const char *types, ...);
/* For a new exploration. */
gint64 store_next_id(Store *store);

/* Fails the transaction because rows of this table make no sense. */
void store_damaged(Store *store, const char *table);

typedef struct {
    Store *store;
    struct sqlite3_stmt *statement;
    int column; /* the next to read */
} Query;

Query store_query(Store *store, const char *sql, const char *types, ...);
bool query_next(Query *query);
void query_clear(Query *query);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Query, query_clear)

/* Each reads the next column of the row. Text is valid until the next row. */
gint64 query_integer(Query *query);
const char *query_text(Query *query); /* "" for NULL */

/* The first column of the first row, or 0 or NULL if there is none. They end the query. */
gint64 query_only_integer(Query query);
GBytes *query_only_bytes(Query query);

/* Inserts the row at which `from` stands into a table with the same columns, but with `first` as
 * its first column. */
void store_copy_row(Store *store, const char *table, gint64 first, const Query *from);
