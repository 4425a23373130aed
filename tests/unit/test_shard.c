/* Splitting a suite between machines, and reading Slurm's queue. */
#include "unit.h"

#include "cluster/shard.h"
#include "cluster/slurm_queue.h"
#include "host/error.h"

static void count_free(void *counter)
{
    ++*(int *)counter;
}

TEST(every_benchmark_is_in_exactly_one_shard)
{
    enum {
        MOST = 12
    };
    for (guint size = 0; size <= MOST; size++) {
        for (guint count = 1; count <= MOST + 2; count++) {
            int dropped[MOST] = {0};
            for (guint index = 1; index <= count; index++) {
                g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(count_free);
                for (guint i = 0; i < size; i++)
                    g_ptr_array_add(subjects, &dropped[i]);
                shard_select(&(Shard){index, count}, subjects);
                assert_in_range(subjects->len, size / count, size / count + 1);
                for (guint i = 0; i < subjects->len; i++)
                    assert_ptr_equal(subjects->pdata[i], &dropped[index - 1 + i * count]);
                g_ptr_array_set_free_func(subjects, NULL);
            }
            for (guint i = 0; i < size; i++)
                assert_int_equal(dropped[i], count - 1);
        }
    }
}

TEST(shards_count_from_one)
{
    Shard shard;
    assert_true(shard_parse("2/4", &shard, NULL));
    assert_true(shard.index == 2 && shard.count == 4);
    const char *wrong[] = {"0/4", "5/4", "1/0", "1", "1/2/3", "", "a/b", "-1/2", "1/99999999999"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(shard_parse(wrong[i], &shard, &error));
        assert_int_equal(error->code, JITSCOPE_ERROR_USAGE);
    }
}

TEST(only_a_final_state_loses_a_task)
{
    g_autoptr(GHashTable) entries =
        queue_parse("CLUSTER: main\n7_0|COMPLETED|a\n7_1|NODE_FAIL|b\n"
                    "7_2|SUSPENDED|a\n7_3|PENDING|(Nodes | down)\n"
                    "7_4|RESV_DEL_HOLD|(held)\n7_5|REQUEUED|a\n7_6|SPECIAL_EXIT|(held)\n");
    const QueueState expected[] = {QUEUE_COMPLETED, QUEUE_LOST,    QUEUE_RUNNING, QUEUE_PENDING,
                                   QUEUE_PENDING,   QUEUE_PENDING, QUEUE_PENDING};
    assert_int_equal(g_hash_table_size(entries), G_N_ELEMENTS(expected));
    for (char job[] = "7_0"; job[2] <= '6'; job[2]++)
        assert_int_equal(((QueueEntry *)g_hash_table_lookup(entries, job))->state,
                         expected[job[2] - '0']);
    assert_string_equal(((QueueEntry *)g_hash_table_lookup(entries, "7_3"))->where,
                        "(Nodes | down)");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_benchmark_is_in_exactly_one_shard),
        cmocka_unit_test(shards_count_from_one),
        cmocka_unit_test(only_a_final_state_loses_a_task),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
