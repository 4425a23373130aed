/* Two processes at once: what the guard stops, and what turns time. This file is also the program
 * that is run, when it is given an act. */
#include "unit.h"

#include "host/clock.h"
#include "host/scratch.h"
#include "run/turns.h"
#include "run/yardstick.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Each piece of work costs `factor` times its number, so only equal indexes give a ratio exactly.
 */
static void work(int factor, gulong microseconds)
{
    for (long size = 1000;; size++) {
        g_usleep(microseconds);
        dprintf(STDOUT_FILENO, "cost=%ld\n", factor * size);
    }
}

static void act(const char *name, const char *path)
{
    struct sockaddr_un address = {AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    if (g_str_equal(name, "read")) {
        flock(open("/etc/passwd", O_RDONLY), LOCK_SH);
        open("/dev/null", O_WRONLY);
    } else if (g_str_equal(name, "write")) {
        open(path, O_WRONLY | O_CREAT, 0600);
    } else if (g_str_equal(name, "mkdir")) {
        mkdir(path, 0700);
    } else if (g_str_equal(name, "lock")) {
        flock(open("/proc/self/status", O_RDONLY), LOCK_EX);
    } else if (g_str_equal(name, "network")) {
        socket(AF_INET, SOCK_DGRAM, 0);
    } else if (g_str_equal(name, "bind")) {
        (void)!bind(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, sizeof address);
    } else if (g_str_equal(name, "connect")) {
        (void)!connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address,
                       sizeof address);
    } else if (g_str_equal(name, "child")) {
        g_spawn_sync(NULL, (char *[]){"/usr/bin/touch", (char *)path, NULL}, NULL, G_SPAWN_DEFAULT,
                     NULL, NULL, NULL, NULL, NULL, NULL);
    } else {
        work((int)strtol(name, NULL, 10), strtoul(path, NULL, 10));
    }
    dprintf(STDOUT_FILENO, "cost=1\n");
    _exit(0);
}

static Subject *actor_new(const char *name, const char *argument)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    Subject *subject = subject_new_command((const char *[]){self, name, argument, NULL},
                                           "cost=(\\d+)", false, NULL);
    subject->inputs = subject->inputs ? subject->inputs : inputs_new(NULL);
    return subject;
}

static Run *actor_start(Subject *subject, Guard *guard)
{
    RunOptions how = {{.without_agent = true, .accesses = guard_listener(guard)}};
    Run *run = run_start(subject, &how, NULL);
    while (!run->finished && run->timings.count < 2)
        assert_true(run_step(run, RUN_WAIT_MS, NULL));
    return run;
}

TEST(the_guard_stops_a_program_before_it_touches_what_a_copy_might)
{
    static const char *const acts[][2] = {
        {"read", NULL},           {"write", "writes to"},        {"mkdir", "writes to"},
        {"lock", "locks a file"}, {"network", "network socket"}, {"bind", "uses"},
        {"connect", "uses"},      {"child", "another process"},
    };
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *path = scratch_file(scratch, "shared");
    for (guint i = 0; i < G_N_ELEMENTS(acts); i++) {
        g_autoptr(Subject) subject = actor_new(acts[i][0], path);
        g_autoptr(Guard) guard = guard_new(subject);
        g_autoptr(Run) run = actor_start(subject, guard);
        const char *objection = guard_objection(guard);
        assert_false(g_file_test(path, G_FILE_TEST_EXISTS));
        if (!acts[i][1]) {
            assert_null(objection);
            assert_int_equal(run->timings.count, 1);
            continue;
        }
        assert_non_null(strstr(objection, acts[i][1]));
        assert_true(g_str_equal(acts[i][0], "child") ||
                    target_exit(run->target)->signal == SIGKILL);
    }
}

TEST(a_command_of_unknown_make_is_not_given_the_chance)
{
    g_autoptr(Subject) subject =
        subject_new_command((const char *[]){"true", NULL}, NULL, false, NULL);
    g_autoptr(Guard) guard = guard_new(subject);
    assert_non_null(guard_objection(guard));
}

/* The long timings are no wall times, so leaving out the stops would spoil them. */
TEST(turns_time_the_same_pieces_of_work_and_cut_only_wall_times)
{
    for (guint milliseconds = 1; milliseconds <= 45; milliseconds += 44) {
        g_autofree char *pause = g_strdup_printf("%u", 1000 * milliseconds);
        g_autoptr(Subject) dear = actor_new("4", pause);
        g_autoptr(Subject) cheap = actor_new("3", pause);
        g_autoptr(Run) first = actor_start(dear, NULL);
        g_autoptr(Run) second = actor_start(cheap, NULL);
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        Turns turns = {{first, second},
                       {target_pid(first->target), target_pid(second->target)},
                       .value_ns = milliseconds * NS_PER_MS,
                       .patience_ns = 60 * NS_PER_SECOND,
                       .random = random};
        double costs[2];
        assert_true(turns_take(&turns, costs, NULL));
        assert_float_equal(costs[1] / costs[0], 0.75, 1e-6);
        assert_int_equal(turns.uncut, milliseconds > 1);
    }
}

TEST(the_yardstick_reads_a_living_process_and_leaves_our_affinity_as_it_was)
{
    cpu_set_t before, after;
    Yardstick ours = {0}, nobodys = {0};
    sched_getaffinity(0, sizeof before, &before);
    yardstick_step(&ours, getpid());
    yardstick_step(&nobodys, G_MAXINT);
    sched_getaffinity(0, sizeof after, &after);
    assert_true(CPU_EQUAL(&before, &after));
    double slowness = yardstick_slowness(&ours);
    assert_true(yardsticks_agree(slowness, 1.05 * slowness));
    assert_false(yardsticks_agree(slowness, 1.25 * slowness));
    assert_true(yardsticks_agree(slowness, yardstick_slowness(&nobodys)));
}

int main(int argc, char **argv)
{
    if (argc == 3)
        act(argv[1], argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_yardstick_reads_a_living_process_and_leaves_our_affinity_as_it_was),
        cmocka_unit_test(the_guard_stops_a_program_before_it_touches_what_a_copy_might),
        cmocka_unit_test(a_command_of_unknown_make_is_not_given_the_chance),
        cmocka_unit_test(turns_time_the_same_pieces_of_work_and_cut_only_wall_times),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
