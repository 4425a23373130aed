/* The parts of preparing a BenchmarkDotNet suite that need no SDK. */
#include "unit.h"

#include <string.h>

#include "bdn/cache.h"
#include "bdn/manifest.h"
#include "bdn/project.h"
#include "bdn/source.h"
#include "host/error.h"
#include "host/scratch.h"

TEST(each_job_is_read_and_then_overridden)
{
    const char *source =
        "  instance.Text = \"job.Freeze();\";\r\n"
        "  BenchmarkDotNet.Jobs.GcMode.ServerCharacteristic[job] = true;\r\n"
        "  job.Freeze();\r\n"
        "  WorkloadActionUnroll = instance.WorkloadActionUnroll,\r\n"
        "  OperationsPerInvoke = 8,\r\n"
        "  OperationsPerInvoke = 1,\n"
        "  global::BenchmarkDotNet.Jobs.RunMode.InvocationCountCharacteristic[job] = 3;\n"
        "  job.Freeze();\n"
        "  engineParameters.WorkloadActionUnroll = WorkloadActionUnroll;";
    g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(BdnJob));
    g_autofree char *adapted = bdn_source_adapt(source, jobs, NULL);
    const BdnJob *job = (BdnJob *)jobs->data;
    assert_int_equal(jobs->len, 2);
    assert_true(job[0].operations_per_call == 8 && job[0].calls == 0);
    assert_true(job[1].operations_per_call == 1 && job[1].calls == 3 && !job[1].collector);
    g_auto(GStrv) settings =
        bdn_job_settings(job, &(BdnLaunch){.settings = (char *[]){"A=1", NULL}});
    assert_true(
        g_strv_equal((const char **)settings, (const char *[]){"DOTNET_gcServer=1", "A=1", NULL}));
    assert_true(g_str_has_prefix(adapted, "  instance.Text = \"job.Freeze();\";\r\n"));
    assert_non_null(strstr(adapted, "WorkloadActionUnroll = instance.WorkloadActionNoUnroll,"));
    assert_non_null(strstr(adapted, ".WorkloadActionUnroll = WorkloadActionNoUnroll;"));
    assert_non_null(strstr(strstr(adapted, "= 3;"), "= calls;\n  job.Freeze();"));
}

TEST(source_of_another_shape_is_refused)
{
    /* With its unrolled loop still in place, a benchmark would look 16 times slower. */
    const char *sources[] = {"", "job.Freeze();\nOperationsPerInvoke = 1,\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(BdnJob));
        g_autoptr(GError) error = NULL;
        assert_null(bdn_source_adapt(sources[i], jobs, &error));
        assert_int_equal(error->code, JITSCOPE_ERROR_UNAVAILABLE);
    }
}

TEST(a_launch_keeps_only_what_the_job_set)
{
    static const char notes[] = "/kept\0A.B(x: \"\n\")\0Job\0"
                                "7\0HOME=/\0Z=1\0JETBRAINS_DPA_AGENT_ENABLE=0\0A=new\0";
    const char *given[] = {"HOME=/", "A=old", NULL};
    g_autoptr(GPtrArray) launches = bdn_launches_parse(notes, sizeof notes, given, NULL);
    const BdnLaunch *launch = launches->pdata[0];
    assert_int_equal(launches->len, 1);
    assert_string_equal(launch->name, "A.B(x: \"\n\")");
    assert_int_equal(launch->id, 7);
    assert_true(
        g_strv_equal((const char **)launch->settings, (const char *[]){"A=new", "Z=1", NULL}));
    for (size_t size = 1; size < sizeof notes; size++)
        assert_null(bdn_launches_parse(notes, size, given, NULL));
}

TEST(filters_match_as_benchmarkdotnets_do)
{
    const char *name = "Ns.École.Sum(N: 10)";
    const char *matching[] = {"*", "*école*", "ns.?cole.sum", "*(N: 10)"};
    const char *others[] = {"Sum", "*Sum(N: 1)", "Ns.[É]cole.Sum", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(matching); i++) {
        assert_true(bdn_name_matches(name, (const char *[]){others[i], matching[i], NULL}));
        assert_false(bdn_name_matches(name, (const char *[]){others[i], NULL}));
    }
    assert_true(bdn_name_matches(name, NULL));
}

TEST(the_newest_framework_that_can_be_built_is_chosen)
{
    g_autofree char *chosen =
        project_choose_framework("net48;net8.0; net10.0 ;net9.0;net11.0;net10.0-windows;", 10);
    assert_string_equal(chosen, "net10.0");
    assert_null(project_choose_framework("net462;netstandard2.0;net9.0-android", 10));
}

TEST(a_manifest_reads_back_and_other_versions_do_not)
{
    g_autoptr(BdnManifest) written = bdn_manifest_new("digest");
    BdnCase benchmark = {
        g_strdup("A.\"é\""), g_strdup("harness"), 4, g_strsplit("A=1", " ", -1), 2, 1};
    g_ptr_array_add(written->cases, g_memdup2(&benchmark, sizeof benchmark));
    g_autofree char *text = bdn_manifest_print(written);
    g_autoptr(BdnManifest) read = bdn_manifest_parse(text, strlen(text), NULL);
    g_autofree char *again = bdn_manifest_print(read);
    assert_string_equal(text, again);
    assert_null(bdn_manifest_parse(text, strlen(text) - 1, NULL));

    g_autoptr(GError) error = NULL;
    const char *newer = "{\"version\": 99}";
    assert_null(bdn_manifest_parse(newer, strlen(newer), &error));
    assert_non_null(strstr(error->message, "another version"));
}

static bool fill(const char *folder, void *fills, GError **error)
{
    g_autofree char *manifest = g_build_filename(folder, BDN_MANIFEST_FILE, NULL);
    ++*(int *)fills;
    return g_file_set_contents(manifest, "", 0, error);
}

static bool is_kept(const Scratch *cache, const char *name)
{
    g_autofree char *path = scratch_file(cache, name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

TEST(the_cache_fills_once_and_stays_small_but_keeps_what_is_in_use)
{
    g_autoptr(Scratch) cache = scratch_new(NULL);
    int fills = 0, kept = 0;
    g_autoptr(Lease) held = lease_take(scratch_path(cache), "held", fill, &fills, NULL);
    lease_release(lease_take(scratch_path(cache), "held", fill, &fills, NULL));
    assert_int_equal(fills, 1);

    for (char name[] = "a"; name[0] <= 'z'; name[0]++)
        lease_release(lease_take(scratch_path(cache), name, fill, &fills, NULL));
    for (char name[] = "a"; name[0] <= 'z'; name[0]++)
        kept += is_kept(cache, name);
    assert_in_range(kept, 5, 7);
    assert_true(is_kept(cache, "z"));
    assert_true(g_str_has_suffix(lease_folder(held), "/held"));
    assert_true(is_kept(cache, "held/" BDN_MANIFEST_FILE));
}

TEST(what_a_killed_run_left_half_made_is_made_again)
{
    g_autoptr(Scratch) cache = scratch_new(NULL);
    g_autofree char *leftover = scratch_file(cache, "suite/leftover");
    g_mkdir_with_parents(leftover, 0700);
    int fills = 0;
    lease_release(lease_take(scratch_path(cache), "suite", fill, &fills, NULL));
    assert_int_equal(fills, 1);
    assert_false(is_kept(cache, "suite/leftover"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_job_is_read_and_then_overridden),
        cmocka_unit_test(source_of_another_shape_is_refused),
        cmocka_unit_test(a_launch_keeps_only_what_the_job_set),
        cmocka_unit_test(filters_match_as_benchmarkdotnets_do),
        cmocka_unit_test(the_newest_framework_that_can_be_built_is_chosen),
        cmocka_unit_test(a_manifest_reads_back_and_other_versions_do_not),
        cmocka_unit_test(the_cache_fills_once_and_stays_small_but_keeps_what_is_in_use),
        cmocka_unit_test(what_a_killed_run_left_half_made_is_made_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
