/* The cache of runs. Each has a random identity, by which a merge knows the ones that it has. */
#include "store/store.h"

static bool runs_insert_and_commit(Store *store, const char *key, const char *machine,
                                   const char *document, GError **error)
{
    if (document)
        store_exec(store, "INSERT INTO runs (key, machine, document) VALUES (?, ?, ?)", "ttt", key,
                   machine, document);
    return store_commit(store, error);
}

bool store_runs_append(Store *store, const char *key, const char *machine, const char *document,
                       GError **error)
{
    store_begin(store, STORE_WRITE);
    return runs_insert_and_commit(store, key, machine, document, error);
}

GPtrArray *store_runs_load(Store *store, const char *key, const char *machine, GError **error)
{
    g_autoptr(GPtrArray) documents = g_ptr_array_new_with_free_func(g_free);
    store_begin(store, STORE_READ);
    g_auto(Query) query =
        store_query(store, "SELECT document FROM runs WHERE key = ? AND machine = ? ORDER BY id",
                    "tt", key, machine);
    while (query_next(&query))
        g_ptr_array_add(documents, g_strdup(query_text(&query)));
    return store_commit(store, error) ? g_steal_pointer(&documents) : NULL;
}

bool store_runs_replace(Store *store, const char *key, const char *machine, const char *document,
                        GError **error)
{
    store_begin(store, STORE_WRITE);
    store_exec(store, "DELETE FROM runs WHERE key = ? AND machine = ?", "tt", key, machine);
    return runs_insert_and_commit(store, key, machine, document, error);
}
