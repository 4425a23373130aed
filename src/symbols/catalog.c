/* Each file is looked for once, when it is first needed, and the outcome is kept either way. */
#include "symbols/catalog.h"

#include <string.h>

#include "host/error.h"
#include "host/format.h"
#include "symbols/bundle.h"
#include "symbols/source/pdb_link.h"
#include "symbols/source/source_file.h"

struct Catalog {
    PathMap *map;
    GHashTable *modules; /* MVID and path, as GBytes, to CatalogModule */
};

struct CatalogModule {
    const PathMap *map;
    char *path; /* as recorded, until the assembly is found elsewhere */
    uint8_t mvid[ASSEMBLY_MVID_SIZE];
    bool sought_assembly, sought_image, sought_pdb;
    Assembly *assembly;
    ReadyToRun *image;
    Pdb *pdb;
    GHashTable *points;  /* token to GArray of SequencePoint */
    GHashTable *sources; /* document to SourceFile */
    char *problem;
};

static void module_free(void *data)
{
    CatalogModule *module = data;
    g_hash_table_unref(module->points);
    g_hash_table_unref(module->sources);
    pdb_free(module->pdb);
    readytorun_free(module->image);
    assembly_free(module->assembly);
    g_free(module->problem);
    g_free(module->path);
    g_free(module);
}

Catalog *catalog_new(void)
{
    Catalog *catalog = g_new(Catalog, 1);
    catalog->map = path_map_new();
    catalog->modules = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                             (GDestroyNotify)g_bytes_unref, module_free);
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_unref(catalog->modules);
    path_map_free(catalog->map);
    g_free(catalog);
}

bool catalog_map_path(Catalog *catalog, const char *rule, GError **error)
{
    return path_map_add(catalog->map, rule, error);
}

bool catalog_add_source_root(Catalog *catalog, const char *folder, GError **error)
{
    return path_map_add_root(catalog->map, folder, error);
}

static const uint8_t ANY_MVID[ASSEMBLY_MVID_SIZE] = {0};

CatalogModule *catalog_module(Catalog *catalog, const char *path, const uint8_t *mvid)
{
    mvid = mvid ? mvid : ANY_MVID;
    GString *identity = g_string_new_len((const char *)mvid, ASSEMBLY_MVID_SIZE);
    g_autoptr(GBytes) key = g_string_free_to_bytes(g_string_append(identity, path));
    CatalogModule *module = g_hash_table_lookup(catalog->modules, key);
    if (module)
        return module;

    module = g_new0(CatalogModule, 1);
    module->map = catalog->map;
    module->path = g_strdup(path);
    memcpy(module->mvid, mvid, ASSEMBLY_MVID_SIZE);
    module->points = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    module->sources = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)source_file_free);
    g_hash_table_insert(catalog->modules, g_steal_pointer(&key), module);
    return module;
}

/* The first problem is kept: it is about the most likely place. */
G_GNUC_PRINTF(2, 3) static void note_problem(CatalogModule *module, const char *format, ...)
{
    if (!module->problem)
        module->problem = FORMAT_ARGUMENTS(format);
}

static Assembly *try_assembly(CatalogModule *module, const char *path)
{
    g_autofree char *program = bundle_path_of(path);
    if (!program && !g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(Assembly) assembly = assembly_open(path, &error);
    if (!assembly) {
        note_problem(module, "There are no source lines: %s.", error->message);
        return NULL;
    }
    if (memcmp(module->mvid, ANY_MVID, ASSEMBLY_MVID_SIZE) != 0 &&
        memcmp(module->mvid, assembly_mvid(assembly), ASSEMBLY_MVID_SIZE) != 0) {
        note_problem(module, "%s is not the build that ran, so it is not used; record again.",
                     path);
        return NULL;
    }
    return g_steal_pointer(&assembly);
}

const Assembly *catalog_assembly(CatalogModule *module)
{
    if (module->sought_assembly)
        return module->assembly;
    module->sought_assembly = true;

    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(g_free);
    path_map_candidates(module->map, module->path, candidates);
    for (guint i = 0; i < candidates->len; i++) {
        module->assembly = try_assembly(module, candidates->pdata[i]);
        if (module->assembly) {
            g_clear_pointer(&module->problem, g_free);
            g_free(module->path);
            module->path = g_strdup(candidates->pdata[i]);
            return module->assembly;
        }
    }
    if (g_path_is_absolute(module->path))
        note_problem(module, "%s was not found; --path-map FROM=TO says where it is.",
                     module->path);
    else
        note_problem(module, "%s was loaded from memory, so it has no source lines.", module->path);
    return NULL;
}

const ReadyToRun *catalog_readytorun(CatalogModule *module)
{
    if (!module->sought_image && catalog_assembly(module))
        module->image = readytorun_open(module->assembly);
    module->sought_image = true;
    return module->image;
}

/* Takes the bytes and the error, either of which may be NULL. */
static Pdb *try_pdb(CatalogModule *module, const PdbLink *link, const char *name, GBytes *bytes,
                    GError *error)
{
    g_autoptr(Pdb) pdb = bytes ? pdb_open_bytes(bytes, &error) : NULL;
    g_bytes_unref(bytes);
    if (error) {
        note_problem(module, "Cannot read %s, so IL offsets are shown: %s.", name, error->message);
        g_error_free(error);
    } else if (pdb && memcmp(pdb_id(pdb), link->id, PDB_ID_SIZE) != 0) {
        note_problem(module, "%s is from another build, so IL offsets are shown.", name);
        return NULL;
    }
    return g_steal_pointer(&pdb);
}

static Pdb *find_embedded_pdb(CatalogModule *module, const PdbLink *link)
{
    GError *error = NULL;
    GBytes *bytes = pdb_link_embedded(module->assembly, &error);
    g_autofree char *name = g_strconcat("the PDB inside ", module->path, NULL);
    return try_pdb(module, link, name, bytes, error);
}

/* Beside the assembly, by the name that it was built with or by its own; beside the single-file
 * program that holds it; then where it was built.
 */
static GPtrArray *pdb_candidates(const CatalogModule *module, const PdbLink *link)
{
    g_autofree char *built = path_with_slashes(link->path);
    g_autofree char *built_name = g_path_get_basename(built);
    g_autofree char *folder = g_path_get_dirname(module->path);
    g_autofree char *stem = g_path_get_basename(module->path);
    if (strrchr(stem, '.'))
        *strrchr(stem, '.') = '\0';

    GPtrArray *candidates = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(candidates, g_build_filename(folder, built_name, NULL));
    g_ptr_array_add(candidates, g_strconcat(folder, "/", stem, ".pdb", NULL));
    g_autofree char *program = bundle_path_of(module->path);
    g_autofree char *beside = program ? g_path_get_dirname(program) : NULL;
    if (beside)
        g_ptr_array_add(candidates, g_build_filename(beside, built_name, NULL));
    path_map_candidates(module->map, link->path, candidates);
    return candidates;
}

static Pdb *find_pdb(CatalogModule *module, const PdbLink *link)
{
    Pdb *pdb = find_embedded_pdb(module, link);
    g_autoptr(GPtrArray) candidates = pdb_candidates(module, link);
    for (guint i = 0; i < candidates->len && !pdb; i++) {
        const char *path = candidates->pdata[i];
        GError *error = NULL;
        GBytes *bytes = bundle_map_file(path, &error);
        pdb = try_pdb(module, link, path, bytes, error);
    }
    return pdb;
}

const Pdb *catalog_pdb(CatalogModule *module)
{
    if (module->sought_pdb || !catalog_assembly(module))
        return module->pdb;
    module->sought_pdb = true;

    g_autofree char *name = g_path_get_basename(module->path);
    PdbLink link;
    if (!pdb_link_read(module->assembly, &link)) {
        note_problem(module,
                     "%s was built without a PDB, so IL offsets are shown; "
                     "build with <DebugType>portable</DebugType>.",
                     name);
        return NULL;
    }
    module->pdb = find_pdb(module, &link);
    if (module->pdb)
        g_clear_pointer(&module->problem, g_free);
    else
        note_problem(module, "%s has no PDB beside it, so IL offsets are shown.", name);
    return module->pdb;
}

const GArray *catalog_sequence_points(CatalogModule *module, uint32_t token)
{
    GArray *points = g_hash_table_lookup(module->points, GUINT_TO_POINTER(token));
    if (points || !catalog_pdb(module))
        return points;

    g_autoptr(GError) error = NULL;
    points = pdb_sequence_points(module->pdb, token, &error);
    if (points)
        g_hash_table_insert(module->points, GUINT_TO_POINTER(token), points);
    else
        note_problem(module, "Cannot read the PDB of %s, so IL offsets are shown: %s.",
                     module->path, error->message);
    return points;
}

/* Only a PDB hands out documents, so there is one. */
static const SourceFile *source_file(CatalogModule *module, uint32_t document)
{
    SourceFile *file = g_hash_table_lookup(module->sources, GUINT_TO_POINTER(document));
    if (!file) {
        file = source_file_find(catalog_pdb(module), document, module->map);
        g_hash_table_insert(module->sources, GUINT_TO_POINTER(document), file);
    }
    return file;
}

const char *catalog_source_path(CatalogModule *module, uint32_t document)
{
    return source_file(module, document)->path;
}

const char *catalog_source_line(CatalogModule *module, uint32_t document, uint32_t line)
{
    return source_file_line(source_file(module, document), line);
}

bool catalog_source_is_plain_file(CatalogModule *module, uint32_t document)
{
    return source_file(module, document)->plain_on_disk;
}

const char *catalog_problem(const CatalogModule *module)
{
    return module->problem;
}

const char *catalog_source_problem(CatalogModule *module, uint32_t document)
{
    return source_file(module, document)->problem;
}
