#include "store/rows.h"

#include "store/connection.h"

/* "a, b" from the format "%s" and the separator ", ". */
static char *columns_join(json_t *columns, const char *format, const char *separator)
{
    GString *sql = g_string_new(NULL);
    for (void *at = json_object_iter(columns); at; at = json_object_iter_next(columns, at)) {
        g_string_append(sql, sql->len ? separator : "");
        g_string_append_printf(sql, format, json_object_iter_key(at));
    }
    return g_string_free(sql, false);
}

static Query query_with(Store *store, const char *sql, json_t *values)
{
    Query query = store_query(store, g_intern_string(sql), "");
    sqlite3_stmt *statement = query.statement;
    void *at = json_object_iter(values);
    for (int place = 1; statement && at; place++, at = json_object_iter_next(values, at)) {
        const json_t *value = json_object_iter_value(at);
        if (json_is_real(value))
            sqlite3_bind_double(statement, place, json_real_value(value));
        else if (json_is_string(value) || json_is_null(value))
            sqlite3_bind_text(statement, place, json_string_value(value), -1, SQLITE_STATIC);
        else
            sqlite3_bind_int64(statement, place, json_is_true(value) + json_integer_value(value));
    }
    return query;
}

/* REPLACE would delete the rows that refer to it. */
static void row_write(Rows *rows)
{
    json_t *row = rows->fields.object;
    json_object_update(row, rows->key);
    g_autofree char *names = columns_join(row, "%s", ","), *marks = columns_join(row, ":%s", ",");
    g_autofree char *sql =
        g_strdup_printf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT DO UPDATE SET (%s) = (%s)",
                        rows->table, names, marks, names, marks);
    g_auto(Query) query = query_with(rows->query.store, sql, row);
    query_next(&query);
}

static void row_read(Rows *rows)
{
    sqlite3_stmt *statement = rows->query.statement;
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        int type = sqlite3_column_type(statement, i);
        json_object_set_new_nocheck(
            rows->fields.object, sqlite3_column_name(statement, i),
            type == SQLITE_INTEGER ? json_integer(sqlite3_column_int64(statement, i))
            : type == SQLITE_FLOAT
                ? json_real(sqlite3_column_double(statement, i))
                : json_string_nocheck((char *)sqlite3_column_text(statement, i)));
    }
}

static Rows rows_new(Store *store, bool reading, const char *table, const char *number, json_t *key,
                     guint count)
{
    Rows rows = {{json_object(), reading}, G_MAXUINT, count, table, number, key, {store}};
    if (reading) {
        g_autofree char *condition = columns_join(key, "%s = ?", " AND ");
        g_autofree char *sql = g_strdup_printf("SELECT * FROM %s WHERE %s ORDER BY %s", table,
                                               condition, number ? number : "1");
        rows.query = query_with(store, sql, key);
    }
    return rows;
}

Rows rows_by_id(Store *store, StoreAccess access, const char *table, const char *column, gint64 id)
{
    return rows_new(store, access == STORE_READ, table, NULL, json_pack("{sI}", column, id), 1);
}

Rows rows_under(const Rows *owner, const char *table, const char *number, guint count)
{
    return rows_new(owner->query.store, owner->fields.reading, table, number, json_copy(owner->key),
                    count);
}

bool rows_next(Rows *rows)
{
    Fields *fields = &rows->fields;
    if (fields->failed)
        store_damaged(rows->query.store, rows->table);
    if (!fields->reading && json_object_size(fields->object) > 0)
        row_write(rows);
    json_object_clear(fields->object);
    rows->index++;
    if (fields->reading ? !query_next(&rows->query) : rows->index >= rows->count)
        return false;
    if (rows->number)
        json_object_set_new(rows->key, rows->number, json_integer(rows->index));
    if (fields->reading)
        row_read(rows);
    fields_require(fields,
                   !rows->number || json_equal(json_object_get(fields->object, rows->number),
                                               json_object_get(rows->key, rows->number)));
    return true;
}

void rows_clear(Rows *rows)
{
    query_clear(&rows->query);
    fields_clear(&rows->fields);
    json_decref(rows->key);
}
