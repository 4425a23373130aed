#include "explain/ownership.h"

#include <jansson.h>
#include <string.h>

#include "host/string_list.h"

typedef enum {
    OWNER_UNKNOWN,
    OWNER_USER,
    OWNER_OTHER,
} Owner;

struct Ownership {
    Catalog *catalog;
    const char *const *also;
    GHashTable *modules; /* Module to Owner */
    GHashTable *folders; /* a path to what its .deps.json files list: a file name to Owner */
};

Ownership *ownership_new(Catalog *catalog, const char *const *also)
{
    Ownership *ownership = g_new(Ownership, 1);
    *ownership = (Ownership){
        catalog, also, g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref)};
    return ownership;
}

void ownership_free(Ownership *ownership)
{
    g_hash_table_unref(ownership->modules);
    g_hash_table_unref(ownership->folders);
    g_free(ownership);
}

/* A "reference" is a bare DLL, which may be anybody's. */
static Owner library_owner(const json_t *library)
{
    const char *type = json_string_value(json_object_get(library, "type"));
    if (g_strcmp0(type, "project") == 0)
        return OWNER_USER;
    return g_strcmp0(type, "reference") == 0 ? OWNER_UNKNOWN : OWNER_OTHER;
}

static void read_dependencies(GHashTable *owners, const char *path)
{
    json_t *document = json_load_file(path, 0, NULL), *target, *library, *asset;
    const json_t *libraries = json_object_get(document, "libraries");
    const char *framework, *name, *file;
    json_object_foreach(json_object_get(document, "targets"), framework,
                        target) json_object_foreach(target, name, library)
        json_object_foreach(json_object_get(library, "runtime"), file, asset)
            g_hash_table_insert(owners, g_path_get_basename(file),
                                GINT_TO_POINTER(library_owner(json_object_get(libraries, name))));
    json_decref(document);
}

static Owner listed_owner(Ownership *ownership, const char *path, const char *file)
{
    g_autofree char *folder = g_path_get_dirname(path);
    GHashTable *owners = g_hash_table_lookup(ownership->folders, folder);
    if (!owners) {
        owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(ownership->folders, g_strdup(folder), owners);
        g_autoptr(GDir) entries = g_path_is_absolute(path) ? g_dir_open(folder, 0, NULL) : NULL;
        for (const char *name; entries && (name = g_dir_read_name(entries));) {
            g_autofree char *list = g_build_filename(folder, name, NULL);
            if (g_str_has_suffix(name, ".deps.json") && g_file_test(list, G_FILE_TEST_IS_REGULAR))
                read_dependencies(owners, list);
        }
    }
    return (Owner)GPOINTER_TO_INT(g_hash_table_lookup(owners, file));
}

static bool module_is_own(Ownership *ownership, const Module *module)
{
    static const char *const foreign_folders[] = {"*/shared/Microsoft.*.App/*",
                                                  "*/.nuget/packages/*", NULL};
    static const char *const foreign_names[] = {"System.*", "Microsoft.*", "FSharp.Core*",
                                                "BenchmarkDotNet*", NULL};
    g_autofree char *file = g_path_get_basename(module->path);
    for (const char *const *part = ownership->also; part && *part; part++)
        if (strcasestr(file, *part))
            return true;
    if (string_matches_any(module->path, foreign_folders))
        return false;
    Owner owner = listed_owner(ownership, module->path, file);
    if (owner != OWNER_UNKNOWN)
        return owner == OWNER_USER;
    return !string_matches_any(file, foreign_names) ||
           catalog_pdb(catalog_module(ownership->catalog, module->path, module->mvid));
}

bool ownership_includes(Ownership *ownership, const Method *method)
{
    if (!method || method->kind != CODE_MANAGED || !method->module || !method->token)
        return false;
    Owner owner = (Owner)GPOINTER_TO_INT(g_hash_table_lookup(ownership->modules, method->module));
    if (owner == OWNER_UNKNOWN) {
        owner = module_is_own(ownership, method->module) ? OWNER_USER : OWNER_OTHER;
        g_hash_table_insert(ownership->modules, (void *)method->module, GINT_TO_POINTER(owner));
    }
    return owner == OWNER_USER;
}
