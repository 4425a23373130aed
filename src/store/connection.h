/* The inside of a Store, shared by the files of this folder. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>

struct Store {
    char *folder;
    sqlite3 *database;
    GHashTable *statements; /* address of the SQL -> sqlite3_stmt */
    guint depth;            /* of transactions within one another */
    GError *failure;        /* the first in the current transaction */
    int claims;             /* the file whose bytes are locked; -1 in a store opened for reading */
};

/* Remembers SQLite's latest error, in the user's terms, unless `status` is a success. */
bool store_check(struct Store *store, int status);
