/* Merging stores. An exploration is never mixed with another, so no ratio spans two machines. Its
 * random identity follows it from store to store. */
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
    PART("preparations"), PART("methods"),  PART("decisions"),     PART("experiments"),
    PART("listings"),     PART("slices"),   PART("confirmations"), PART("pairs"),
    PART("inputs"),       PART("readings"),
};

static void copy_rows(Store *store, const char *table, gint64 id, Query rows)
{
    while (query_next(&rows))
        store_copy_row(store, table, id, &rows);
    query_clear(&rows);
}

static void copy_exploration(Store *store, gint64 id, const char *uuid, Store *other,
                             gint64 other_id)
{
    copy_rows(
        store, "explorations", id,
        store_query(
            other,
            "SELECT id, ?, revision, updated, key, machine, name, goal, status, reason, unit, "
            "live, family, budget, spent, trials, doubts FROM explorations WHERE id = ?",
            "tl", uuid, other_id));
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++)
        copy_rows(store, parts[i].table, id, store_query(other, parts[i].select, "l", other_id));
}

typedef struct {
    Store *store, *other;
    Reconcile reconcile;
    GPtrArray *claimed; /* keys */
    MergeCounts counts;
} Merge;

/* A process that is exploring appends to the rows that it loaded, so they must not be changed. */
static void claim_for_update(Merge *merge, const char *key)
{
    if (store_claim(merge->store, key))
        g_ptr_array_add(merge->claimed, g_strdup(key));
    else if (!merge->store->failure)
        error_set(
            &merge->store->failure, JITSCOPE_ERROR_FAILED,
            "another jitscope is continuing an exploration in %s that this merge would replace. "
            "Try again when it has finished.",
            merge->store->folder);
}

typedef struct {
    gint64 id, revision, updated;
} Copy;

static Copy copy_read(Query *row)
{
    Copy copy = {.id = query_integer(row)};
    copy.revision = query_integer(row);
    copy.updated = query_integer(row);
    return copy;
}

static Copy copy_find(Store *store, const char *uuid)
{
    g_auto(Query) row = store_query(
        store, "SELECT id, revision, updated FROM explorations WHERE uuid = ?", "t", uuid);
    return query_next(&row) ? copy_read(&row) : (Copy){0};
}

static Reconciled copy_weigh(Merge *merge, Copy ours, Copy theirs)
{
    if (!ours.id)
        return COPY_AHEAD;
    if (ours.revision == theirs.revision && ours.updated == theirs.updated)
        return COPY_BEHIND;
    Reconciled standing = merge->reconcile(merge->store, ours.id, merge->other, theirs.id);
    if (standing == COPY_LEVEL)
        return theirs.revision > ours.revision ? COPY_AHEAD : COPY_BEHIND;
    return standing;
}

static void merge_exploration(Merge *merge, Query *row)
{
    Store *store = merge->store;
    Copy theirs = copy_read(row), ours;
    g_autoptr(GString) uuid = g_string_new(query_text(row));
    Reconciled standing;
    while ((standing = copy_weigh(merge, ours = copy_find(store, uuid->str), theirs)) ==
           COPY_UNRELATED)
        g_string_append_c(uuid, '+');
    if (standing == COPY_BEHIND) {
        merge->counts.unchanged++;
        return;
    }
    ++*(ours.id ? &merge->counts.updated : &merge->counts.added);
    if (ours.id)
        claim_for_update(merge, query_text(row));
    if (standing == COPY_JOINED) {
        store_exec(store, "UPDATE explorations SET revision = ?, updated = ? WHERE id = ?", "lll",
                   ours.revision + theirs.revision, MAX(ours.updated, theirs.updated), ours.id);
        return;
    }
    /* An update keeps its id, which a report under way may be holding. */
    store_exec(store, "DELETE FROM explorations WHERE id = ?", "l", ours.id);
    copy_exploration(store, ours.id ? ours.id : store_next_id(store), uuid->str, merge->other,
                     theirs.id);
}

static void merge_explorations(Merge *merge, const char *key)
{
    g_auto(Query) row = store_query(merge->other,
                                    "SELECT id, revision, updated, uuid, key FROM explorations "
                                    "WHERE ?1 IS NULL OR key = ?1 ORDER BY id",
                                    "t", key);
    while (query_next(&row))
        merge_exploration(merge, &row);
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

bool store_merge(Store *store, const char *other_folder, const char *key, Reconcile reconcile,
                 MergeCounts *counts, GError **error)
{
    g_autoptr(Store) other = store_open(other_folder, STORE_READ, error);
    if (!other)
        return false;
    g_autoptr(GPtrArray) claimed = g_ptr_array_new_with_free_func(g_free);
    Merge merge = {store, other, reconcile, claimed, *counts};
    store_begin(store, STORE_WRITE);
    store_begin(other, STORE_READ);
    merge_explorations(&merge, key);
    merge_runs(store, other, key, &merge.counts);
    bool done = store_commit(other, error) && store_commit(store, error);
    if (done)
        *counts = merge.counts;
    else
        store_abandon(store);
    for (guint i = 0; i < claimed->len; i++)
        store_release(store, claimed->pdata[i]);
    return done;
}
