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
    GHashTable *known;   /* a Module or a Method to Owner */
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
    g_hash_table_unref(ownership->known);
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
        if (**part == '/' ? g_str_equal(file, *part + 1) : strcasestr(file, *part) != NULL)
            return true;
    if (string_matches_any(module->path, foreign_folders))
        return false;
    Owner owner = listed_owner(ownership, module->path, file);
    if (owner != OWNER_UNKNOWN)
        return owner == OWNER_USER;
    return !string_matches_any(file, foreign_names) ||
           catalog_pdb(catalog_module(ownership->catalog, module->path, module->mvid));
}

static bool method_is_generated(Ownership *ownership, const Method *method)
{
    static const char *const generated[] = {"*Microsoft.Interop.*Generator?*.g.cs",
                                            "*System.Text.*Generator?*.g.cs", NULL};
    CatalogModule *module =
        catalog_module(ownership->catalog, method->module->path, method->module->mvid);
    const GArray *points = catalog_sequence_points(module, method->token);
    uint32_t document =
        points && points->len ? g_array_index(points, SequencePoint, 0).document : 0;
    g_autofree char *path = document ? pdb_document_path(catalog_pdb(module), document) : NULL;
    return path && string_matches_any(path, generated);
}

static Owner known_owner(const Ownership *ownership, const void *subject)
{
    return (Owner)GPOINTER_TO_INT(g_hash_table_lookup(ownership->known, subject));
}

static bool remember(Ownership *ownership, const void *subject, bool is_own)
{
    g_hash_table_insert(ownership->known, (void *)subject,
                        GINT_TO_POINTER(is_own ? OWNER_USER : OWNER_OTHER));
    return is_own;
}

bool ownership_includes(Ownership *ownership, const Method *method)
{
    if (!method || method->kind != CODE_MANAGED || !method->module || !method->token)
        return false;
    if (known_owner(ownership, method->module) == OWNER_UNKNOWN)
        remember(ownership, method->module, module_is_own(ownership, method->module));
    if (known_owner(ownership, method->module) != OWNER_USER)
        return false;
    Owner owner = known_owner(ownership, method);
    return owner == OWNER_UNKNOWN
               ? remember(ownership, method, !method_is_generated(ownership, method))
               : owner == OWNER_USER;
}
