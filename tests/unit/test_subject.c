/* Commands as subjects: what changes their keys, and the values in their output. */
#include "unit.h"

#include <glib/gstdio.h>
#include <string.h>

#include "host/error.h"
#include "host/paths.h"
#include "host/scratch.h"
#include "run/key.h"
#include "run/run.h"
#include "run/sources/benchmark.h"

static void put(const Scratch *scratch, const char *name, const char *text)
{
    g_autofree char *path = scratch_file(scratch, name);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL));
}

/* A made-up installation and program, in what is now the current folder. */
static int install(void **state)
{
    Scratch *scratch = scratch_new(NULL);
    put(scratch, "root/dotnet", "");
    put(scratch, "root/shared/Microsoft.NETCore.App/9.0.4/libclrjit.so", "jit");
    put(scratch, "app/app.dll", "program");
    put(scratch, "app/app", "");
    put(scratch, "app/plugins/library.dll", "library");
    put(scratch, "input.txt", "input");
    *state = scratch;
    return g_chdir(scratch_path(scratch));
}

static int uninstall(void **state)
{
    scratch_free(*state);
    return g_chdir("/");
}

static Subject *command(const char *line, const char *metric)
{
    g_auto(GStrv) argv = NULL;
    assert_true(g_shell_parse_argv(line, NULL, &argv, NULL));
    Subject *subject = subject_new_command((const char *const *)argv, metric, false, NULL);
    assert_non_null(subject);
    return subject;
}

#define USUAL "root/dotnet app/app.dll input.txt"

TEST(any_change_to_the_program_changes_its_key)
{
    const char *files[] = {"app/app.dll",
                           "app/plugins/library.dll",
                           "app/app.runtimeconfig.json",
                           "app/libnative.so",
                           "app/libnative.so.1",
                           "input.txt",
                           "named.txt",
                           "hook.dll",
                           "tests/dependency.dll"};
    const char *line = USUAL " --in=named.txt tests/tests.dll";
    put(*state, "tests/tests.dll", "");
    put(*state, "tests/tests.deps.json", "");
    g_setenv("DOTNET_STARTUP_HOOKS", "other.dll:hook.dll", true);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(Subject) before = command(line, NULL);
        put(*state, files[i], "rebuilt");
        g_autoptr(Subject) after = command(line, NULL);
        assert_string_not_equal(before->key, after->key);
        assert_string_equal(before->machine, after->machine);
    }
    g_unsetenv("DOTNET_STARTUP_HOOKS");
}

TEST(arguments_metric_and_settings_change_the_key)
{
    g_autoptr(Subject) usual = command(USUAL, NULL);
    g_autoptr(Subject) split = command(USUAL " a b", NULL);
    g_autoptr(Subject) joined = command(USUAL " 'a b'", NULL);
    g_autoptr(Subject) timed = command(USUAL, "t=(.*)");
    g_setenv("DOTNET_TieredPGO", "0", true);
    g_autoptr(Subject) set = command(USUAL, NULL);
    g_unsetenv("DOTNET_TieredPGO");
    assert_string_not_equal(split->key, joined->key);
    assert_string_not_equal(usual->key, timed->key);
    assert_string_not_equal(usual->key, set->key);
}

TEST(outputs_and_identical_rebuilds_keep_the_key)
{
    g_autoptr(Subject) before = command(USUAL, NULL);
    put(*state, "app/results.csv", "");
    put(*state, "app/plan.json", "");
    put(*state, "app/.jitscope/suites/other.dll", "");
    put(*state, "app/app.dll", "program");
    g_autoptr(Subject) after = command(USUAL, NULL);
    assert_null(after->uncached);
    assert_string_equal(before->key, after->key);
}

TEST(a_replaced_jit_is_another_machine)
{
    g_autofree char *root = scratch_file(*state, "root");
    g_setenv("DOTNET_ROOT", root, true);
    const char *lines[] = {USUAL, ("env A=1 " USUAL), "root/dotnet exec app/app.dll", "app/app"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Subject) before = command(lines[i], NULL);
        put(*state, "root/shared/Microsoft.NETCore.App/9.0.4/libclrjit.so", lines[i]);
        g_autoptr(Subject) after = command(lines[i], NULL);
        assert_non_null(strstr(after->machine, ".NET 9.0.4"));
        assert_string_not_equal(before->machine, after->machine);
        assert_string_equal(before->key, after->key);
    }
    g_unsetenv("DOTNET_ROOT");
}

TEST(a_command_that_hides_its_program_is_never_served_from_the_store)
{
    const char *lines[] = {"root/dotnet run -- app/app.dll", "sh -c '" USUAL "'"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(Subject) first = command(lines[i], NULL);
        g_autoptr(Subject) second = command(lines[i], NULL);
        assert_non_null(first->uncached);
        assert_string_not_equal(first->key, second->key);
    }
}

static void assert_refused(const char *program, const char *metric, JitscopeError code,
                           const char *words)
{
    g_autoptr(GError) error = NULL;
    assert_null(subject_new_command((const char *[]){program, NULL}, metric, false, &error));
    assert_int_equal(error->code, code);
    assert_non_null(strstr(error->message, words));
}

TEST(bad_commands_and_metrics_are_named)
{
    assert_refused("no-such-program", NULL, JITSCOPE_ERROR_FAILED, "command not found");
    assert_refused("app.dll", NULL, JITSCOPE_ERROR_FAILED, "dotnet app.dll");
    assert_refused("true", "t=([0-9]", JITSCOPE_ERROR_USAGE, "not a regular expression");
    assert_refused("true", "t=[0-9]+", JITSCOPE_ERROR_USAGE, "parentheses");
}

TEST(only_measured_iterations_are_read)
{
    double operations, ns;
    assert_true(line_read_iteration("WorkloadActual  12: 64 op, 998700.50 ns, 15.6 us/op",
                                    &operations, &ns));
    assert_true(operations == 64 && ns == 998700.5);
    const char *others[] = {"WorkloadPilot    1: 1 op, 5.00 ns, 5 ns/op",
                            "OverheadActual   1: 1 op, 5.00 ns, 5 ns/op",
                            "WorkloadActual 1: 1 op, 0.00 ns", "WorkloadActual ", ""};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_false(line_read_iteration(others[i], &operations, &ns));
}

/* Runs a subject to its end. Returns its values, and sets the error that a check gives. */
static GArray *run_to_end(Subject *subject, const char *const *environment, GError **error)
{
    RunOptions options = {{.without_agent = true, .environment = environment}};
    g_autoptr(Run) run = run_start(subject, &options, NULL);
    while (!run_is_over(run))
        assert_true(run_step(run, RUN_WAIT_MS, NULL));
    run_check(run, error);
    return g_array_ref(run->timings.kept);
}

TEST(a_rate_becomes_a_cost_and_the_callers_settings_win)
{
    const char *argv[] = {"sh", "-c", "printf 'rate=%s\\r' $A $B", NULL};
    g_autoptr(Subject) subject = subject_new_command(argv, "rate=(.*)", BETTER_HIGHER, NULL);
    g_strfreev(subject->settings);
    subject->settings = g_strsplit("A=2 B=3", " ", -1);
    g_autoptr(GArray) values = run_to_end(subject, (const char *[]){"B=4", NULL}, NULL);
    const Timing *value = (Timing *)values->data;
    assert_int_equal(values->len, 2);
    assert_true(value[0].cost == 0.5 && value[1].cost == 0.25);
    assert_true(value[1].start_ns <= value[0].end_ns && value[0].end_ns <= value[1].end_ns);
}

TEST(a_whole_run_is_one_value)
{
    g_autoptr(Subject) subject = command("sleep 0.02", NULL);
    g_autoptr(GArray) values = run_to_end(subject, NULL, NULL);
    assert_int_equal(values->len, 1);
    assert_true(g_array_index(values, Timing, 0).cost >= 0.02);
}

TEST(a_run_without_values_says_why)
{
    const char *cases[][3] = {
        {"sh -c 'echo oops; exit 3'", NULL, "status 3. Its output ended with:\noops"},
        {"echo other", "t=(.*)", "matched no line"},
        {"echo t=-1", "t=(.*)", "t=-1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Subject) subject = command(cases[i][0], cases[i][1]);
        g_autoptr(GError) error = NULL;
        g_autoptr(GArray) values = run_to_end(subject, NULL, &error);
        assert_int_equal(values->len, 0);
        assert_non_null(strstr(error->message, cases[i][2]));
    }
}

TEST(values_are_not_believed_when_many_were_dropped)
{
    g_autoptr(Subject) subject = command("sh -c 'printf \"t=%s\\\\n\" $A'", "t=([0-9.]+)");
    const char *cases[][2] = {
        {"A=0us 0us 950us", NULL},
        {"A=950us 0us 900us", "t=0us"},
        {"A=1.2ms", NULL},
        {"A=1.2KB", "t=1.2KB\nThe first line had: 950us"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_array_unref(run_to_end(subject, (const char *[]){cases[i][0], NULL}, &error));
        assert_true(cases[i][1] ? error && strstr(error->message, cases[i][1]) : !error);
    }
}

TEST(only_variables_that_the_program_may_read_change_the_key)
{
    static const char assembly[] = "code\tS\0I\0Z\0E\0";
    assert_true(g_file_set_contents("app/app.dll", assembly, sizeof assembly, NULL));
    const struct {
        const char *name;
        bool counts;
    } cases[] = {{"SIZE", true}, {"Logging__Level", true}, {"SIZ", false}, {"WINDOWID", false}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_setenv(cases[i].name, "1", true);
        g_autoptr(Subject) before = command(USUAL, NULL);
        g_setenv(cases[i].name, "2", true);
        g_autoptr(Subject) after = command(USUAL, NULL);
        g_unsetenv(cases[i].name);
        assert_int_equal(!g_str_equal(before->key, after->key), cases[i].counts);
    }
}

TEST(a_store_and_open_outputs_are_no_part_of_a_suite)
{
    put(*state, "suite/data.csv", "");
    put(*state, "suite/results.csv", "");
    put(*state, "suite/results.csv" DRAFT_SUFFIX, "");
    put(*state, "suite/shard-1/results.sqlite", "");
    g_autoptr(GPtrArray) files = key_list_files("suite", NULL);
    assert_int_equal(files->len, 1);
    assert_string_equal(files->pdata[0], "data.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(any_change_to_the_program_changes_its_key, install,
                                        uninstall),
        cmocka_unit_test_setup_teardown(arguments_metric_and_settings_change_the_key, install,
                                        uninstall),
        cmocka_unit_test_setup_teardown(outputs_and_identical_rebuilds_keep_the_key, install,
                                        uninstall),
        cmocka_unit_test_setup_teardown(a_replaced_jit_is_another_machine, install, uninstall),
        cmocka_unit_test_setup_teardown(
            a_command_that_hides_its_program_is_never_served_from_the_store, install, uninstall),
        cmocka_unit_test(bad_commands_and_metrics_are_named),
        cmocka_unit_test(only_measured_iterations_are_read),
        cmocka_unit_test(a_rate_becomes_a_cost_and_the_callers_settings_win),
        cmocka_unit_test(a_whole_run_is_one_value),
        cmocka_unit_test(a_run_without_values_says_why),
        cmocka_unit_test(values_are_not_believed_when_many_were_dropped),
        cmocka_unit_test_setup_teardown(only_variables_that_the_program_may_read_change_the_key,
                                        install, uninstall),
        cmocka_unit_test_setup_teardown(a_store_and_open_outputs_are_no_part_of_a_suite, install,
                                        uninstall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
