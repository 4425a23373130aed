/* Merging stores. An exploration moves whole and is never mixed with another, so no ratio spans two
 * machines. Its random identity follows it from store to store; of two copies, the one with more
 * saves in it is the continuation of the other. */
#include "store/store.h"

#include "host/error.h"
#include "store/connection.h"

#define PART(table)                                                                                \
    {                                                                                              \
        table, "SELECT * FROM " table " WHERE exploration = ?"                                     \
    }

static const struct {
    const char *table;
    const char *select;
} parts[] = {
    PART("preparations"),  PART("methods"),  PART("decisions"),
    PART("experiments"),   PART("listings"), PART("slices"),
    PART("confirmations"), PART("pairs"),    PART("inputs"),
};

static void copy_rows(Store *store, const char *table, gint64 id, Query rows)
{
    while (query_next(&rows))
        store_copy_row(store, table, id, &rows);
    query_clear(&rows);
}

static void copy_exploration(Store *store, gint64 id, Store *other, gint64 other_id)
{
    copy_rows(store, "explorations", id,
              store_query(other, "SELECT * FROM explorations WHERE id = ?", "l", other_id));
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        copy_rows(store, parts[i].table, id, store_query(other, parts[i].select, "l", other_id));
}

/* A process that is exploring appends to the rows that it loaded, so they must not be replaced. */
static void claim_for_update(Store *store, const char *key, GPtrArray *claimed)
{
    if (store_claim(store, key))
        g_ptr_array_add(claimed, g_strdup(key));
    else if (!store->failure)
        error_set(
            &store->failure, JITSCOPE_ERROR_FAILED,
            "another jitscope is continuing an exploration in %s that this merge would replace. "
            "Try again when it has finished.",
            store->folder);
}

static void merge_exploration(Store *store, Store *other, Query *row, GPtrArray *claimed,
                              MergeCounts *counts)
{
    gint64 other_id = query_integer(row);
    const char *uuid = query_text(row);
    gint64 revision = query_integer(row);
    /* An update keeps its id, which a report under way may be holding. */
    gint64 id = query_only_integer(
        store_query(store, "SELECT id FROM explorations WHERE uuid = ?", "t", uuid));
    if (id && revision <= query_only_integer(store_query(
                              store, "SELECT revision FROM explorations WHERE id = ?", "l", id))) {
        counts->unchanged++;
        return;
    }
    if (id)
        claim_for_update(store, query_text(row), claimed);
    store_exec(store, "DELETE FROM explorations WHERE id = ?", "l", id);
    ++*(id ? &counts->updated : &counts->added);
    copy_exploration(store, id ? id : store_next_id(store), other, other_id);
}

static void merge_explorations(Store *store, Store *other, const char *key, GPtrArray *claimed,
                               MergeCounts *counts)
{
    g_auto(Query) row = store_query(
        other,
        "SELECT id, uuid, revision, key FROM explorations WHERE ?1 IS NULL OR key = ?1 ORDER BY id",
        "t", key);
    while (query_next(&row))
        merge_exploration(store, other, &row, claimed, counts);
}

static void merge_runs(Store *store, Store *other, const char *key, MergeCounts *counts)
{
    g_auto(Query) row = store_query(
        other,
        "SELECT uuid, key, machine, document FROM runs WHERE ?1 IS NULL OR key = ?1 ORDER BY id",
        "t", key);
    while (query_next(&row)) {
        const char *uuid = query_text(&row);
        const char *run_key = query_text(&row);
        const char *machine = query_text(&row);
        counts->runs += store_exec(
            store, "INSERT OR IGNORE INTO runs (uuid, key, machine, document) VALUES (?, ?, ?, ?)",
            "tttt", uuid, run_key, machine, query_text(&row));
    }
}

bool store_merge(Store *store, const char *other_folder, const char *key, MergeCounts *counts,
                 GError **error)
{
    g_autoptr(Store) other = store_open(other_folder, STORE_READ, error);
    if (!other)
        return false;
    MergeCounts merged = *counts;
    g_autoptr(GPtrArray) claimed = g_ptr_array_new_with_free_func(g_free);
    store_begin(store, STORE_WRITE);
    store_begin(other, STORE_READ);
    merge_explorations(store, other, key, claimed, &merged);
    merge_runs(store, other, key, &merged);
    bool done = store_commit(other, error) && store_commit(store, error);
    if (done)
        *counts = merged;
    else
        store_abandon(store);
    for (guint i = 0; i < claimed->len; i++)
        store_release(store, claimed->pdata[i]);
    return done;
}
