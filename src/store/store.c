/* Opening a store. It keeps SQLite's rollback journal rather than a write-ahead log, so that a
 * store at rest is one file, which can be copied, read from a read-only folder and kept on a shared
 * disk. */
#include "store/store.h"

#include "host/embedded.h"
#include "host/error.h"
#include "host/string_list.h"
#include "store/connection.h"
#include "store/ownership.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CLAIMS_NAME "claims"

/* data/store.sql sets the first two in a new store. */
enum {
    STORE_VERSION = 1,
    STORE_APPLICATION_ID = 0x4a495453,
    BUSY_MILLISECONDS = 120000
};

static void statement_free(gpointer statement)
{
    sqlite3_finalize(statement);
}

/* Command lines, and what programs printed, may hold secrets. Only the owner can change a mode, and
 * SQLite gives its journal the database's. */
static void make_private(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)))
        chmod(path, status.st_mode & S_IRWXU);
}

/* A folder such as `.`, which holds other things too, is the user's to share. */
static bool folder_is_ours(const char *folder)
{
    static const char *const ours[] = {CLAIMS_NAME, OWNER_NAME, "slurm", "suites", NULL};
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (!g_str_has_prefix(name, STORE_DATABASE) && !string_matches_any(name, ours))
            return false;
    struct stat status;
    return stat(folder, &status) == 0 && !(status.st_mode & S_ISVTX);
}

static void store_make_private(const Store *store, const char *database)
{
    g_autofree char *claims = g_build_filename(store->folder, CLAIMS_NAME, NULL);
    make_private(database);
    make_private(claims);
    if (folder_is_ours(store->folder))
        make_private(store->folder);
}

static bool store_create_folder(Store *store, const char *database, GError **error)
{
    g_autofree char *claims = g_build_filename(store->folder, CLAIMS_NAME, NULL);
    if (g_mkdir_with_parents(store->folder, 0700) == 0)
        store->claims = open(claims, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (store->claims < 0)
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "cannot write the store in %s: %s. Choose another folder with --store.",
                         store->folder, g_strerror(errno));
    g_autofree char *real = realpath(store->folder, NULL);
    bool needs_owner = real && ownership_is_needed("/proc/self/mounts", real);
    if (!ownership_take(store->folder, store->claims, needs_owner, error))
        return false;
    mknod(database, S_IFREG | 0600, 0);
    return true;
}

/* For a writer it also makes the tables that are missing, which proves that it can write. */
static void store_check_version(Store *store, StoreAccess access)
{
    gint64 application = 0, version = 0, tables = 0;
    g_auto(Query) query = store_query(store,
                                      "SELECT *, (SELECT count(*) FROM sqlite_schema) "
                                      "FROM pragma_application_id, pragma_user_version",
                                      "");
    if (!query_next(&query))
        return;
    application = query_integer(&query);
    version = query_integer(&query);
    tables = query_integer(&query);
    query_clear(&query);

    bool empty = tables == 0 && version == 0 && access == STORE_WRITE;
    if (!empty && application != STORE_APPLICATION_ID)
        store->failure = g_error_new(JITSCOPE_ERROR, JITSCOPE_ERROR_FAILED,
                                     "%s/" STORE_DATABASE " is not a jitscope store. "
                                     "Name another folder.",
                                     store->folder);
    else if (version > STORE_VERSION)
        store->failure =
            g_error_new(JITSCOPE_ERROR, JITSCOPE_ERROR_FAILED,
                        "the store in %s is from a newer jitscope (format %" G_GINT64_FORMAT
                        "; this one reads %d). Upgrade jitscope, or use another --store.",
                        store->folder, version, STORE_VERSION);
    else if (access == STORE_WRITE)
        store_check(store, sqlite3_exec(store->database, embedded_text("data/store.sql"), NULL,
                                        NULL, NULL));
}

/* SQLite looks for a table in an attached database only if the main one lacks it. */
static void store_attach_empty_tables(Store *store)
{
    g_autoptr(GString) sql = g_string_new(strstr(embedded_text("data/store.sql"), "CREATE"));
    g_string_replace(sql, "IF NOT EXISTS ", "empty.", 0);
    g_string_prepend(sql, "ATTACH ':memory:' AS empty;");
    store_check(store, sqlite3_exec(store->database, sql->str, NULL, NULL, NULL));
}

Store *store_open(const char *folder, StoreAccess access, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->folder = g_strdup(folder);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    store->claims = -1;

    /* Absolute, or SQLite would take a folder named "file:..." for a URI. */
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    g_autofree char *path = g_build_filename(absolute, STORE_DATABASE, NULL);
    if (access == STORE_WRITE && !store_create_folder(store, path, error))
        return NULL;
    if (access == STORE_READ && faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) != 0) {
        g_set_error(
            error, JITSCOPE_ERROR, JITSCOPE_ERROR_FAILED,
            "there is no store to read in %s: %s. Name the folder that holds " STORE_DATABASE ".",
            folder, g_strerror(errno));
        return NULL;
    }

    /* A reader asks for writing too, where it may, to roll back what a killed writer left. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX |
                (access == STORE_WRITE ? SQLITE_OPEN_CREATE : 0);
    if (!store_check(store, sqlite3_open_v2(path, &store->database, flags, NULL))) {
        g_propagate_error(error, g_steal_pointer(&store->failure));
        return NULL;
    }
    sqlite3_busy_timeout(store->database, BUSY_MILLISECONDS);
    store_check(store, sqlite3_exec(store->database, "PRAGMA foreign_keys = ON", NULL, NULL, NULL));
    if (access == STORE_READ)
        store_attach_empty_tables(store);
    store_begin(store, access);
    store_check_version(store, access);
    if (!store_commit(store, error))
        return NULL;
    store_make_private(store, path);
    return g_steal_pointer(&store);
}

void store_close(Store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    if (store->claims >= 0) {
        ownership_leave(store->folder, store->claims);
        close(store->claims);
    }
    g_clear_error(&store->failure);
    g_free(store->folder);
    g_free(store);
}

const char *store_folder(const Store *store)
{
    return store->folder;
}

/* A claim is a lock on one byte of an empty file, so the kernel ends it however its process dies.
 * Two keys on one byte only make one of them wait. */
static bool claim_set(Store *store, const char *key, short type)
{
    struct flock lock = {
        .l_type = type, .l_whence = SEEK_SET, .l_start = g_str_hash(key), .l_len = 1};
    return fcntl(store->claims, F_OFD_SETLK, &lock) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool store_claim(Store *store, const char *key)
{
    return claim_set(store, key, F_WRLCK);
}

void store_release(Store *store, const char *key)
{
    claim_set(store, key, F_UNLCK);
}
