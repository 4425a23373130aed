/* Finding an assembly's PDB and sources, and refusing those that do not belong to it. */
#include "programs.h"

#include <glib/gstdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/catalog.h"
#include "symbols/source/source_file.h"

#define BUILT_AT "C:\\Build Agent\\Features"
#define FIRST_LINE "using System.Reflection.Emit;"

/* A folder with a copy of the build that seems to come from Windows, and nothing else. */
typedef struct {
    char *folder, *assembly, *pdb, *source;
    GString *text; /* of Program.cs */
    Catalog *catalog;
} Deployment;

static GString *read_file(const char *path)
{
    g_autofree char *data = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_string_new_len(data, (gssize)size);
}

static void write_file(const char *path, const GString *data)
{
    assert_true(g_file_set_contents(path, data->str, (gssize)data->len, NULL));
}

static void copy_built(const char *configuration, const char *file, const char *to)
{
    g_autofree char *assembly = program_path("Features", configuration);
    g_autofree char *folder = g_path_get_dirname(assembly);
    g_autofree char *from = g_build_filename(folder, file, NULL);
    g_autoptr(GString) data = read_file(from);
    write_file(to, data);
}

static int deploy(void **state)
{
    Deployment *site = *state = g_new0(Deployment, 1);
    site->folder = g_dir_make_tmp("déployé ici XXXXXX", NULL);
    site->assembly = g_build_filename(site->folder, "Features.dll", NULL);
    site->pdb = g_build_filename(site->folder, "Features.pdb", NULL);
    site->source = g_build_filename(site->folder, "Program.cs", NULL);
    site->text = read_file(SOURCE_DIR "/tests/programs/Features/Program.cs");
    copy_built("Elsewhere", "Features.dll", site->assembly);
    copy_built("Elsewhere", "Features.pdb", site->pdb);
    return 0;
}

static int undeploy(void **state)
{
    Deployment *site = *state;
    char *paths[] = {site->assembly, site->pdb, site->source, site->folder};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_remove(paths[i]);
        g_free(paths[i]);
    }
    catalog_free(site->catalog);
    g_string_free(site->text, true);
    g_free(site);
    return chdir("/");
}

/* The module in a new catalog, with a rule from that folder to the deployment's unless NULL. */
static CatalogModule *look(Deployment *site, const char *from)
{
    catalog_free(site->catalog);
    site->catalog = catalog_new();
    g_autofree char *rule = from ? g_strconcat(from, "=", site->folder, NULL) : NULL;
    assert_true(!rule || catalog_map_path(site->catalog, rule, NULL));
    return catalog_module(site->catalog, site->assembly, NULL);
}

static uint32_t program_document(CatalogModule *module)
{
    assert_non_null(catalog_pdb(module));
    for (uint32_t document = 1; document <= pdb_document_count(catalog_pdb(module)); document++)
        if (g_str_has_suffix(catalog_source_path(module, document), "Program.cs"))
            return document;
    fail();
    return 0;
}

static void assert_says(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("expected \"%s\" in: %s", part, text ? text : "(nothing)");
}

static void assert_source_found(CatalogModule *module, const char *path)
{
    uint32_t document = program_document(module);
    assert_null(catalog_source_problem(module, document));
    assert_string_equal(catalog_source_path(module, document), path);
    assert_string_equal(catalog_source_line(module, document, 1), FIRST_LINE);
    assert_string_equal(catalog_source_line(module, document, 3), "");
    assert_null(catalog_source_line(module, document, 0));
    assert_null(catalog_source_line(module, document, 100000));
}

static void assert_source_refused(CatalogModule *module, const char *reason)
{
    uint32_t document = program_document(module);
    assert_null(catalog_source_line(module, document, 1));
    assert_says(catalog_source_problem(module, document), reason);
}

static void a_rule_maps_whole_folders_with_either_slash(void **state)
{
    Deployment *site = *state;
    write_file(site->source, site->text);
    assert_source_refused(look(site, NULL), "Program.cs was not found; --path-map");
    assert_source_refused(look(site, "C:\\Build Agent\\Feat"), "was not found");
    assert_source_found(look(site, BUILT_AT), site->source);
    assert_source_found(look(site, "c:/build agent/features/"), site->source);

    static const char *const bad[] = {"", "/a", "=/", "/a=", "/a=/no/such/folder"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(catalog_map_path(site->catalog, bad[i], &error));
        assert_says(error->message, "path rule");
    }
}

static void a_checkout_in_the_current_folder_needs_no_rule(void **state)
{
    Deployment *site = *state;
    write_file(site->source, site->text);
    assert_int_equal(chdir(site->folder), 0);
    assert_source_found(look(site, NULL), site->source);

    g_string_append(site->text, "// another Program.cs\n");
    write_file(site->source, site->text);
    assert_source_refused(look(site, NULL), "was not found");
}

static void line_endings_may_change_but_nothing_else(void **state)
{
    Deployment *site = *state;
    g_string_replace(site->text, "\n", "\r\n", 0);
    write_file(site->source, site->text);
    assert_source_found(look(site, BUILT_AT), site->source);

    g_string_prepend(site->text, "\r\n");
    write_file(site->source, site->text);
    assert_source_refused(look(site, BUILT_AT), "has changed since it was compiled");
}

static void a_pipe_in_a_files_place_is_not_opened(void **state)
{
    Deployment *site = *state;
    assert_int_equal(mkfifo(site->source, 0600), 0);
    assert_source_refused(look(site, BUILT_AT), "was not found");
}

static void assert_pdb_refused(Deployment *site, const char *reason)
{
    CatalogModule *module = look(site, NULL);
    assert_null(catalog_pdb(module));
    assert_null(catalog_sequence_points(module, 0x06000002));
    assert_non_null(catalog_assembly(module));
    assert_says(catalog_problem(module), reason);
}

static void a_pdb_that_does_not_belong_is_reported(void **state)
{
    Deployment *site = *state;
    g_autoptr(GString) pdb = read_file(site->pdb);
    write_file(site->pdb, g_string_truncate(pdb, pdb->len / 2));
    assert_pdb_refused(site, "cut short or damaged");
    write_file(site->pdb, g_string_assign(pdb, ""));
    assert_pdb_refused(site, "holds no .NET metadata");
    write_file(site->pdb, g_string_assign(pdb, "Microsoft C/C++ MSF 7.00\r\n"));
    assert_pdb_refused(site, "Windows PDB");
    copy_built("Release", "Features.pdb", site->pdb);
    assert_pdb_refused(site, "from another build");
    g_remove(site->pdb);
    assert_pdb_refused(site, "has no PDB beside it");
}

static void an_assembly_that_does_not_belong_is_reported(void **state)
{
    Deployment *site = *state;
    uint8_t mvid[ASSEMBLY_MVID_SIZE];
    memcpy(mvid, assembly_mvid(catalog_assembly(look(site, "/srv/app"))), sizeof mvid);
    assert_non_null(catalog_pdb(catalog_module(site->catalog, "/srv/app/Features.dll", mvid)));
    CatalogModule *missing = catalog_module(site->catalog, "/srv/other/Features.dll", mvid);
    assert_null(catalog_assembly(missing));
    assert_says(catalog_problem(missing), "was not found");

    mvid[0] ^= 1;
    CatalogModule *rebuilt = catalog_module(site->catalog, site->assembly, mvid);
    assert_null(catalog_pdb(rebuilt));
    assert_says(catalog_problem(rebuilt), "not the build that ran");
    CatalogModule *foreign = catalog_module(site->catalog, site->pdb, mvid);
    assert_null(catalog_assembly(foreign));
    assert_says(catalog_problem(foreign), "not a PE file");
}

static void an_assembly_can_carry_its_pdb_and_sources(void **state)
{
    Deployment *site = *state;
    copy_built("Embedded", "Features.dll", site->assembly);
    assert_source_found(look(site, NULL), "/nowhere/Program.cs");
    write_file(site->source, g_string_append(site->text, "// edited\n"));
    CatalogModule *module = look(site, "/nowhere");
    assert_source_found(module, "/nowhere/Program.cs");
    assert_false(catalog_source_is_plain_file(module, program_document(module)));
}

TEST(reads_each_encoding_that_the_compiler_reads)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        gsize size = 0;
        char *data = g_convert("\ufeffgröße\r\nx", -1, encodings[i], "UTF-8", NULL, &size, NULL);
        g_autoptr(GBytes) bytes = g_bytes_new_take(data, size);
        SourceFile *file = source_file_new("a.cs", bytes);
        assert_string_equal(source_file_line(file, 1), "größe");
        assert_string_equal(source_file_line(file, 2), "x");
        source_file_free(file);
    }
}

#define DEPLOYED(test) cmocka_unit_test_setup_teardown(test, deploy, undeploy)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEPLOYED(a_rule_maps_whole_folders_with_either_slash),
        DEPLOYED(a_checkout_in_the_current_folder_needs_no_rule),
        DEPLOYED(line_endings_may_change_but_nothing_else),
        DEPLOYED(a_pipe_in_a_files_place_is_not_opened),
        DEPLOYED(a_pdb_that_does_not_belong_is_reported),
        DEPLOYED(an_assembly_that_does_not_belong_is_reported),
        DEPLOYED(an_assembly_can_carry_its_pdb_and_sources),
        cmocka_unit_test(reads_each_encoding_that_the_compiler_reads),
    };
    return chdir("/") || cmocka_run_group_tests(tests, NULL, NULL);
}
