#include "store/query.h"

#include "host/error.h"
#include "store/connection.h"

static const char *failure_advice(int status)
{
    switch (status & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "Free some disk space and run again: what was stored before is intact.";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
    case SQLITE_PERM:
        return "Check the folder's permissions, or choose another with --store.";
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
        return "Another program holds it open for writing. Close that, or use another --store.";
    default:
        return "It may be damaged, or not a store. Move it away, or use another --store.";
    }
}

bool store_check(Store *store, int status)
{
    if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE)
        return true;
    if (!store->failure)
        store->failure =
            g_error_new(JITSCOPE_ERROR, JITSCOPE_ERROR_FAILED, "cannot use the store in %s: %s. %s",
                        store->folder, sqlite3_errmsg(store->database), failure_advice(status));
    return false;
}

void store_damaged(Store *store, const char *table)
{
    if (!store->failure)
        store->failure = g_error_new(
            JITSCOPE_ERROR, JITSCOPE_ERROR_FAILED,
            "the store in %s is damaged: its %s make no sense. Measure again with --fresh, "
            "or use another --store.",
            store->folder, table);
}

void store_begin(Store *store, StoreAccess access)
{
    /* A writer locks at once: two that both began by reading would deadlock. */
    const char *sql = access == STORE_WRITE ? "BEGIN IMMEDIATE" : "BEGIN";
    if (store->depth++ == 0)
        store_check(store, sqlite3_exec(store->database, sql, NULL, NULL, NULL));
}

void store_abandon(Store *store)
{
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    g_clear_error(&store->failure);
    store->depth = 0;
}

bool store_commit(Store *store, GError **error)
{
    if (--store->depth > 0)
        return !store->failure;
    if (!store->failure &&
        store_check(store, sqlite3_exec(store->database, "COMMIT", NULL, NULL, NULL)))
        return true;
    g_propagate_error(error, g_steal_pointer(&store->failure));
    store_abandon(store);
    return false;
}

static int bind_bytes(sqlite3_stmt *statement, int position, GBytes *bytes)
{
    if (!bytes)
        return sqlite3_bind_null(statement, position);
    gsize size;
    const void *data = g_bytes_get_data(bytes, &size);
    return sqlite3_bind_blob64(statement, position, data, size, SQLITE_STATIC);
}

static int bind_next(sqlite3_stmt *statement, int position, char type, va_list *values)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, position, va_arg(*values, int));
    case 'l':
        return sqlite3_bind_int64(statement, position, va_arg(*values, gint64));
    case 't':
        return sqlite3_bind_text(statement, position, va_arg(*values, char *), -1, SQLITE_STATIC);
    default:
        return bind_bytes(statement, position, va_arg(*values, GBytes *));
    }
}

static Query query_start(Store *store, const char *sql, const char *types, va_list *values)
{
    Query query = {.store = store};
    if (store->failure)
        return query;
    query.statement = g_hash_table_lookup(store->statements, sql);
    if (!query.statement) {
        if (!store_check(store,
                         sqlite3_prepare_v2(store->database, sql, -1, &query.statement, NULL)))
            return query;
        g_hash_table_insert(store->statements, (gpointer)sql, query.statement);
    }
    for (int i = 0; types[i]; i++)
        store_check(store, bind_next(query.statement, i + 1, types[i], values));
    return query;
}

Query store_query(Store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    Query query = query_start(store, sql, types, &values);
    va_end(values);
    return query;
}

guint store_exec(Store *store, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    g_auto(Query) query = query_start(store, sql, types, &values);
    va_end(values);
    query_next(&query);
    return store->failure ? 0 : (guint)sqlite3_changes(store->database);
}

gint64 store_next_id(Store *store)
{
    return query_only_integer(store_query(store, "SELECT max(id) FROM explorations", "")) + 1;
}

bool query_next(Query *query)
{
    if (query->store->failure)
        return false;
    query->column = 0;
    int status = sqlite3_step(query->statement);
    return store_check(query->store, status) && status == SQLITE_ROW;
}

void query_clear(Query *query)
{
    sqlite3_reset(g_steal_pointer(&query->statement));
}

gint64 query_integer(Query *query)
{
    return sqlite3_column_int64(query->statement, query->column++);
}

const char *query_text(Query *query)
{
    const unsigned char *text = sqlite3_column_text(query->statement, query->column++);
    return text ? (const char *)text : "";
}

gint64 query_only_integer(Query query)
{
    gint64 value = query_next(&query) ? query_integer(&query) : 0;
    query_clear(&query);
    return value;
}

GBytes *query_only_bytes(Query query)
{
    const void *data = query_next(&query) ? sqlite3_column_blob(query.statement, 0) : NULL;
    GBytes *bytes = data ? g_bytes_new(data, sqlite3_column_bytes(query.statement, 0)) : NULL;
    query_clear(&query);
    return bytes;
}

void store_copy_row(Store *store, const char *table, gint64 first, const Query *from)
{
    int columns = sqlite3_column_count(from->statement);
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "INSERT INTO %s VALUES (?", table);
    for (int i = 1; i < columns; i++)
        g_string_append(sql, ",?");
    g_string_append_c(sql, ')');

    g_auto(Query) insert = store_query(store, g_intern_string(sql->str), "l", first);
    for (int i = 1; insert.statement && i < columns; i++)
        store_check(store, sqlite3_bind_value(insert.statement, i + 1,
                                              sqlite3_column_value(from->statement, i)));
    query_next(&insert);
}
