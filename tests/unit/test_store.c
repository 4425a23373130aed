/* Explorations in a store: resuming, merging, and the faults that must lose nothing. */
#include "unit.h"

#include "explore/merge.h"
#include "explore/storage.h"
#include "host/scratch.h"
#include "report/explore/explore.h"
#include "scripted.h"
#include "store/connection.h"
#include "store/ownership.h"
#include "store/query.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Store *open_in(const Scratch *scratch, const char *name)
{
    g_autofree char *folder = scratch_file(scratch, name);
    Store *store = store_open(folder, STORE_WRITE, NULL);
    assert_non_null(store);
    return store;
}

static bool try_explore(Store *store, const char *name, const char *machine, double budget,
                        ExploreOutcome *outcome, GError **error)
{
    g_autofree Script *script = script_new(5, 1);
    script->effects[5] = -0.08;
    script->crashing = BIT(4);
    ExploreOptions options = {.budget = budget, .family = 1};
    return script_explore_into(store, script, name, machine, &options, outcome, error);
}

static ExploreOutcome explore(Store *store, const char *name, const char *machine, double budget)
{
    ExploreOutcome outcome;
    assert_true(try_explore(store, name, machine, budget, &outcome, NULL));
    return outcome;
}

static void render(FILE *out, Result *result)
{
    result_find_effects(result);
    explore_csv(out, result);
    effects_csv(out, result);
    explore_print(out, result);
}

/* Every report of every exploration, in order of name. */
static char *export_all(Store *store)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(GArray) ids = exploration_list(store, NULL, true, NULL);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(Result) result = result_load(store, g_array_index(ids, gint64, i), NULL);
        assert_non_null(result);
        render(out, result);
    }
    fclose(out);
    return text;
}

static void assert_same_export(Store *store, const char *expected)
{
    g_autofree char *actual = export_all(store);
    assert_string_equal(actual, expected);
}

static void execute(Store *store, const char *sql)
{
    store_begin(store, STORE_WRITE);
    store_exec(store, g_intern_string(sql), "");
    store_commit(store, NULL);
}

TEST(what_is_loaded_reports_as_what_was_saved)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) store = open_in(scratch, "file:stóre with spaces");
    g_autofree Script *script = script_new(3, 2);
    script->methods = 2;
    script->effects[3] = -0.2;
    script->crashing = BIT(4);
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 1);
    g_autofree char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    render(out, result);
    fclose(out);
    assert_true(exploration_save(store, result->exploration, NULL));
    assert_same_export(store, text);
}

TEST(a_rerun_measures_nothing_and_a_larger_budget_repeats_no_experiment)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) store = open_in(scratch, "store");
    ExploreOutcome first = explore(store, "a", "here", 1);
    g_autofree char *before = export_all(store);
    assert_true(first.trials > 0);
    assert_int_equal(explore(store, "a", "here", 1).trials, 0);
    assert_same_export(store, before);

    ExploreOutcome more = explore(store, "a", "here", 40);
    assert_int_equal(more.id, first.id);
    g_autoptr(Result) result = result_load(store, more.id, NULL);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(method->verdict, VERDICT_FASTER);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < method->experiments->len; i++)
        assert_true(g_hash_table_add(seen, study_experiment(method->study, i)->variant));
    assert_int_equal(explore(store, "a", "here", 20).trials, 0);
}

TEST(another_machine_never_resumes_but_can_find_the_result)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) store = open_in(scratch, "store");
    ExploreOutcome there = explore(store, "a", "there", 1);
    ExploreOptions options = {.budget = 1};
    g_autofree char *key = explore_key("a", &options);
    bool done;
    assert_true(explore_is_done(store, key, NULL, &options, &done, NULL) && done);
    assert_int_not_equal(explore(store, "a", "here", 2).id, there.id);
}

static MergeCounts merge(Store *store, const Store *other, const char *key)
{
    MergeCounts counts = {0};
    assert_true(explorations_merge(store, store_folder(other), key, &counts, NULL));
    return counts;
}

TEST(merged_shards_equal_one_store_and_merging_twice_changes_nothing)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) first = open_in(scratch, "first");
    g_autoptr(Store) second = open_in(scratch, "second");
    g_autoptr(Store) merged = open_in(scratch, "merged");
    explore(first, "a", "one", 2);
    explore(second, "b", "two", 20);
    assert_true(store_runs_append(second, "key", "two", "{}", NULL));
    g_autofree char *a = export_all(first), *b = export_all(second);
    g_autofree char *both = g_strconcat(a, b, NULL);

    assert_int_equal(merge(merged, second, NULL).runs, 1);
    assert_int_equal(merge(merged, first, "another key").added, 0);
    assert_int_equal(merge(merged, first, NULL).added, 1);
    MergeCounts again = merge(merged, second, NULL);
    assert_true(again.unchanged == 1 && again.added + again.updated + again.runs == 0);
    assert_int_equal(merge(merged, merged, NULL).unchanged, 2);
    assert_same_export(merged, both);

    explore(first, "a", "one", 5);
    assert_int_equal(merge(first, merged, NULL).updated, 0);
    assert_int_equal(merge(merged, first, NULL).updated, 1);
    g_autofree char *continued = export_all(first);
    assert_same_export(merged, continued);
}

static gint64 count(Store *store, const char *rows)
{
    g_autofree char *sql = g_strconcat("SELECT count(*) FROM ", rows, NULL);
    return query_only_integer(store_query(store, g_intern_string(sql), ""));
}

static void explore_seeded(Store *store, guint32 seed, double effect, double budget)
{
    g_autofree Script *script = script_new(5, 1);
    script->effects[5] = effect;
    ExploreOptions options = {.budget = budget, .family = 1, .seed = seed};
    assert_true(
        script_explore_into(store, script, "a", "here", &options, &(ExploreOutcome){0}, NULL));
}

TEST(copies_that_were_resumed_apart_keep_every_trial_once)
{
    static const char *const tables[] = {"slices", "pairs"};
    for (guint32 seed = 0; seed < 6; seed++) {
        g_autoptr(Scratch) scratch = scratch_new(NULL);
        g_autoptr(Store) start = open_in(scratch, "start");
        g_autoptr(Store) one = open_in(scratch, "one");
        g_autoptr(Store) two = open_in(scratch, "two");
        double effect = seed % 2 ? -0.08 : 0;
        explore_seeded(start, seed, effect, 0.3 + seed);
        merge(one, start, NULL);
        merge(two, start, NULL);
        explore_seeded(one, 100 + seed, effect, 12);
        explore_seeded(two, 200 + seed, effect, 25);
        gint64 expected[G_N_ELEMENTS(tables)];
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
            expected[i] = count(one, tables[i]) + count(two, tables[i]) - count(start, tables[i]);

        merge(one, two, NULL);
        g_autofree char *joined = export_all(one);
        assert_int_equal(merge(one, two, NULL).unchanged + merge(one, start, NULL).unchanged, 2);
        merge(two, one, NULL);
        assert_same_export(one, joined);
        assert_same_export(two, joined);
        for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
            assert_int_equal(count(one, tables[i]), expected[i]);
        explore_seeded(one, 300 + seed, effect, 60);
        assert_int_equal(count(one, "explorations"), 1);
        assert_int_equal(count(one, "confirmations WHERE state = 'won'") > 0, effect < 0);
    }
}

TEST(a_win_that_the_other_copy_does_not_bear_out_is_taken_back)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) one = open_in(scratch, "one");
    g_autoptr(Store) two = open_in(scratch, "two");
    explore_seeded(one, 1, -0.08, 40);
    assert_true(count(one, "confirmations WHERE state = 'won'") > 0);
    merge(two, one, NULL);
    execute(two, "UPDATE pairs SET variant_cost = default_cost * 1.2");
    execute(two, "UPDATE confirmations SET state = 'open'");
    execute(two, "UPDATE explorations SET updated = 1");
    assert_int_equal(merge(one, two, NULL).updated, 1);
    assert_int_equal(count(one, "confirmations WHERE state = 'won'"), 0);

    execute(two, "UPDATE methods SET share = share / 2");
    assert_int_equal(merge(one, two, NULL).added, 1);
    assert_int_equal(merge(one, two, NULL).unchanged, 1);
}

TEST(cached_runs_keep_their_order_and_their_machine)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) store = open_in(scratch, "store");
    assert_true(store_runs_append(store, "k", "m", "z", NULL) &&
                store_runs_append(store, "k", "m", "a", NULL) &&
                store_runs_append(store, "k", "other", "b", NULL) &&
                store_runs_replace(store, "k", "other", NULL, NULL));
    g_autoptr(GPtrArray) runs = store_runs_load(store, "k", "m", NULL);
    g_autoptr(GPtrArray) forgotten = store_runs_load(store, "k", "other", NULL);
    assert_int_equal(runs->len, 2);
    assert_string_equal(runs->pdata[0], "z");
    assert_int_equal(forgotten->len, 0);
}

TEST(a_claim_keeps_others_out_until_it_ends)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) one = open_in(scratch, "store");
    g_autoptr(Store) other = open_in(scratch, "store");
    assert_true(store_claim(one, "a") && store_claim(other, "b"));
    assert_false(store_claim(other, "a"));
    store_release(one, "a");
    assert_true(store_claim(other, "a"));
}

TEST(a_full_disk_is_an_error_that_loses_nothing_stored)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) store = open_in(scratch, "store");
    explore(store, "a", "here", 20);
    g_autofree char *before = export_all(store);

    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    for (rlim_t room = 0; room <= 48000; room += 16000) {
        g_autoptr(GError) error = NULL;
        ExploreOutcome outcome;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
        bool stored = try_explore(store, "b", "here", 20, &outcome, &error);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_false(stored);
        assert_non_null(strstr(error->message, "disk space"));
        g_autofree char *after = export_all(store);
        assert_true(g_str_has_prefix(after, before));
    }
    assert_true(explore(store, "b", "here", 20).trials > 0);
}

/* Writes a byte for each exploration that it finishes. */
static void explore_until_killed(Store *store, guint first, int finished)
{
    for (guint i = first;; i++) {
        g_autofree char *name = g_strdup_printf("%u", i);
        explore(store, name, "here", 1);
        if (write(finished, "", 1) != 1)
            _exit(1);
    }
}

TEST(a_kill_at_any_moment_keeps_every_finished_exploration)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint round = 0, finished = 0; round < 8; round++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        if (child == 0)
            explore_until_killed(open_in(scratch, "store"), finished, ends[1]);
        close(ends[1]);
        char byte;
        assert_int_equal(read(ends[0], &byte, 1), 1);
        g_usleep(g_rand_int_range(random, 0, 30000));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        for (finished++; read(ends[0], &byte, 1) == 1;)
            finished++;
        close(ends[0]);

        g_autoptr(Store) store = open_in(scratch, "store");
        free(export_all(store));
        for (guint i = 0; i < finished; i++) {
            g_autofree char *name = g_strdup_printf("%u", i);
            assert_int_equal(explore(store, name, "here", 1).trials, 0);
        }
    }
}

static void assert_refused(const char *folder, const char *reason)
{
    for (StoreAccess access = STORE_READ; access <= STORE_WRITE; access++) {
        g_autoptr(GError) error = NULL;
        assert_null(store_open(folder, access, &error));
        assert_non_null(strstr(error->message, reason));
    }
}

TEST(a_newer_store_and_a_foreign_file_are_refused)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *folder = scratch_file(scratch, "store");
    g_autofree char *file = scratch_file(scratch, "store/results.sqlite");
    g_autoptr(Store) store = open_in(scratch, "store");
    execute(store, "PRAGMA user_version = 2");
    assert_refused(folder, "newer jitscope");
    execute(store, "PRAGMA application_id = 7");
    assert_refused(folder, "not a jitscope store");
    assert_true(g_file_set_contents(file, "Benchmark,Index,Mask,NumCse,CodeSize\n", -1, NULL));
    assert_refused(folder, "not a store");
}

static char *random_damage(GRand *random)
{
    static const char *const cells[][2] = {
        {"explorations", "family"},   {"explorations", "status"},
        {"explorations", "goal"},     {"explorations", "unit"},
        {"explorations", "spent"},    {"methods", "offered"},
        {"methods", "name"},          {"methods", "share"},
        {"decisions", "document"},    {"experiments", "experiment"},
        {"experiments", "changes"},   {"experiments", "variant"},
        {"experiments", "outcome"},   {"experiments", "code_hash"},
        {"experiments", "code_size"}, {"experiments", "num_cse"},
        {"slices", "block"},          {"slices", "experiment"},
        {"slices", "cost"},           {"confirmations", "experiments"},
        {"confirmations", "state"},   {"pairs", "variant_cost"},
    };
    static const char *const values[] = {"NULL",  "-1", "0",     "2",         "4000000000",
                                         "1e308", "''", "'3 1'", "x'ff00fe'", "'{}'"};
    const char *const *cell = cells[g_rand_int_range(random, 0, G_N_ELEMENTS(cells))];
    if (g_rand_int_range(random, 0, 8) == 0)
        return g_strdup_printf("DELETE FROM %s", cell[0]);
    return g_strdup_printf("UPDATE OR IGNORE %s SET %s = %s WHERE unicode(%s) %% 3 != %d", cell[0],
                           cell[1], values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))],
                           cell[1], g_rand_int_range(random, 0, 4));
}

TEST(damaged_rows_give_a_report_or_an_error_and_never_a_crash)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) sound = open_in(scratch, "sound");
    g_autoptr(Store) store = open_in(scratch, "damaged");
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    FILE *out = fopen("/dev/null", "w");
    guint refused = 0, rounds = 150;
    explore(sound, "a", "here", 15);
    for (guint round = 0; round < rounds; round++) {
        g_autofree char *damage = random_damage(random);
        g_autoptr(GError) error = NULL;
        execute(store, "DELETE FROM explorations");
        merge(store, sound, NULL);
        execute(store, damage);
        g_autoptr(Result) result = result_load(store, 1, &error);
        assert_true(!result != !error);
        refused += !result;
        if (!result)
            continue;
        render(out, result);
        json_decref(explore_json_benchmarks(result));
        ExploreOutcome outcome;
        assert_true(try_explore(store, "a", "here", 16, &outcome, &error) == !error);
    }
    fclose(out);
    assert_true(refused > 0 && refused < rounds);
}

TEST(a_merge_does_not_replace_what_is_being_explored)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autoptr(Store) ahead = open_in(scratch, "ahead");
    g_autoptr(Store) store = open_in(scratch, "store");
    g_autoptr(Store) explorer = open_in(scratch, "store");
    g_autofree char *key = explore_key("a", &(ExploreOptions){0});
    explore(ahead, "a", "here", 1);
    merge(store, ahead, NULL);
    explore(ahead, "a", "here", 2);
    g_autofree char *before = export_all(store);

    assert_true(store_claim(explorer, key));
    assert_false(explorations_merge(store, store_folder(ahead), NULL, &(MergeCounts){0}, NULL));
    assert_same_export(store, before);
    store_release(explorer, key);
    assert_int_equal(merge(store, ahead, NULL).updated, 1);
    assert_true(store_claim(explorer, key));
}

TEST(a_mount_that_keeps_its_locks_to_itself_is_recognised)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *mounts = scratch_file(scratch, "mounts");
    assert_true(g_file_set_contents(mounts,
                                    "disk / ext4 rw 0 0\n"
                                    "s:/a /a\\040b nfs rw,nolock,local_lock=all 0 0\n"
                                    "s:/c /a\\040b/c nfs4 rw,local_lock=none 0 0\n"
                                    "s:/d /d lustre rw,localflock 0 0\n"
                                    "s:/e /e fuse.sshfs rw 0 0\n",
                                    -1, NULL));
    const char *const folders[] = {"/home", "/a b/store", "/a b/c/store", "/d", "/dd", "/e/f"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++)
        assert_int_equal(ownership_is_needed(mounts, folders[i]), i % 2);
}

TEST(a_machine_owns_a_store_until_its_last_writer_leaves)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *folder = scratch_file(scratch, "store");
    g_autofree char *link = g_build_filename(folder, OWNER_NAME, NULL);
    Store *first = open_in(scratch, "store");
    assert_true(ownership_take(folder, first->claims, true, NULL));
    Store *second = open_in(scratch, "store");
    store_close(first);
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    store_close(second);

    assert_int_equal(symlink("elsewhere 1234", link), 0);
    g_autoptr(GError) error = NULL;
    assert_null(store_open(folder, STORE_WRITE, &error));
    assert_non_null(strstr(error->message, "the machine elsewhere is writing"));
    assert_true(g_file_test(link, G_FILE_TEST_IS_SYMLINK));
    g_autoptr(Store) reader = store_open(folder, STORE_READ, NULL);
    assert_non_null(reader);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_loaded_reports_as_what_was_saved),
        cmocka_unit_test(a_rerun_measures_nothing_and_a_larger_budget_repeats_no_experiment),
        cmocka_unit_test(another_machine_never_resumes_but_can_find_the_result),
        cmocka_unit_test(merged_shards_equal_one_store_and_merging_twice_changes_nothing),
        cmocka_unit_test(copies_that_were_resumed_apart_keep_every_trial_once),
        cmocka_unit_test(a_win_that_the_other_copy_does_not_bear_out_is_taken_back),
        cmocka_unit_test(cached_runs_keep_their_order_and_their_machine),
        cmocka_unit_test(a_claim_keeps_others_out_until_it_ends),
        cmocka_unit_test(a_full_disk_is_an_error_that_loses_nothing_stored),
        cmocka_unit_test(a_kill_at_any_moment_keeps_every_finished_exploration),
        cmocka_unit_test(a_newer_store_and_a_foreign_file_are_refused),
        cmocka_unit_test(damaged_rows_give_a_report_or_an_error_and_never_a_crash),
        cmocka_unit_test(a_merge_does_not_replace_what_is_being_explored),
        cmocka_unit_test(a_mount_that_keeps_its_locks_to_itself_is_recognised),
        cmocka_unit_test(a_machine_owns_a_store_until_its_last_writer_leaves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
