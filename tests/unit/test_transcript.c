/* Which differences between runs count, on programs whose output is scripted. */
#include "unit.h"

#include "lab/transcript.h"

#include <string.h>

typedef struct {
    Transcript *transcript;
    GRand *random;
    bool varied;
    int batches; /* that fit into the program's time */
    int clock;   /* minutes, which pass from run to run */
} Process;

typedef void Program(Process *process);

G_GNUC_PRINTF(2, 3) static void say(Process *process, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    transcript_add_line(process->transcript, line, false);
}

static void succeed(Process *process)
{
    transcript_end(process->transcript, "exited with status 0", false);
}

static Transcript *run(Program *program, Process *process, bool varied, int batches)
{
    static GRegex *metric;
    metric = metric ? metric : g_regex_new("cost=([0-9]+)", 0, 0, NULL);
    *process =
        (Process){transcript_new(metric), process->random, varied, batches, process->clock + 1};
    program(process);
    return process->transcript;
}

/* The runs of lab/behaviour.c, with a variant twice as fast. NULL if nothing differs. */
static char *judge(Program *program, guint32 seed)
{
    static const struct {
        Witness witness;
        int batches;
    } RUNS[] = {{WITNESS_DEFAULT, 30}, {WITNESS_VARIANT, 60},        {WITNESS_DEFAULT, 4},
                {WITNESS_DEFAULT, 10}, {WITNESS_SLOWED_VARIANT, 20}, {WITNESS_DEFAULT, 30},
                {WITNESS_VARIANT, 60}, {WITNESS_DEFAULT, 30},        {WITNESS_VARIANT, 60}};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Process process = {.random = random, .clock = (int)seed};
    g_autoptr(Transcript) varied = run(program, &process, true, 60);
    g_autoptr(Differences) differences = differences_new(run(program, &process, false, 30), varied);
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        g_autoptr(Transcript) next =
            run(program, &process, RUNS[i].witness != WITNESS_DEFAULT, RUNS[i].batches);
        differences_weigh(differences, next, RUNS[i].witness);
    }
    const Difference *found = differences_plainest(differences);
    return found ? g_strdup(found->text) : NULL;
}

/* All that a correct program may print differently, with `sum` on a line of its own noise. */
static void noise(Process *process, int sum)
{
    GRand *random = process->random;
    say(process, "2031-04-05 10:%02d started as %08x-%04x, pid %u", process->clock / 7,
        g_rand_int(random), g_rand_int(random) >> 16, g_rand_int(random));
    say(process, "user %c%c%c%c", g_rand_int_range(random, 'a', 'z'),
        g_rand_int_range(random, 'a', 'z'), g_rand_int_range(random, 'a', 'z'),
        g_rand_int_range(random, 'a', 'z'));
    int done[2] = {0};
    for (int i = 0; i < process->batches; i++) {
        int thread = g_rand_boolean(random);
        say(process, "%s did piece %d", thread ? "left" : "right", done[thread]++);
        say(process, "batch %d: cost=%d.%d check=%d", i, process->varied ? 1 : 2, process->varied,
            i * i);
        if (i == 50)
            say(process, "passed the milestone");
    }
    say(process, "%*d batches, %d epochs", process->varied ? 8 : 2, process->batches,
        process->batches / 40);
    say(process, process->varied ? "best 950 us, allocated: 0, gen0=0"
                                 : "best 1,900.5 ms, allocated: 96, gen0=1");
    say(process, process->varied ? "   at A.Inner()" : "   at A.Outer()");
    say(process, "sum=%d in \xff %u", sum, g_rand_int(random));
    succeed(process);
}

static void correct(Process *process)
{
    noise(process, 7);
}

static void wrong_sum(Process *process)
{
    noise(process, 7 + process->varied);
}

TEST(noise_is_no_difference_and_hides_none)
{
    for (guint32 seed = 0; seed < 100; seed++) {
        g_autofree char *none = judge(correct, seed);
        if (none)
            fail_msg("seed %u: %s", seed, none);
        g_autofree char *found = judge(wrong_sum, seed);
        assert_true(found && strstr(found, "printed \"sum=8 ") && strstr(found, "gives \"sum=7 "));
        assert_true(g_utf8_validate(found, -1, NULL));
    }
}

static void throws_at_the_end(Process *process)
{
    say(process, process->varied ? "Unhandled exception. Oops" : "result=1");
    transcript_end(process->transcript, process->varied ? "was killed" : "exited with status 0",
                   process->varied);
}

static void crashes_in_silence(Process *process)
{
    if (process->varied)
        transcript_end(process->transcript, "was killed", true);
}

static void goes_wrong_once_optimised(Process *process)
{
    for (int i = 0; i < 100 * process->batches; i++)
        say(process, "cost=5 sum=%d", process->varied && i > 900 ? -1 : 3);
}

static void threads_share_fixed_work(Process *process)
{
    int first = g_rand_int_range(process->random, 0, 50);
    for (int i = 0; i < 50; i++)
        say(process, "piece gave %d", (first + i) % 50 + (process->varied && i == 0));
    succeed(process);
}

static void sorts_words_wrongly(Process *process)
{
    say(process, process->varied ? "pear" : "apple");
    say(process, process->varied ? "apple" : "pear");
    succeed(process);
}

static void complains(Process *process)
{
    if (process->varied)
        say(process, "MISMATCH");
    succeed(process);
}

static void skips_a_line(Process *process)
{
    if (!process->varied)
        say(process, "found one");
    succeed(process);
}

TEST(each_way_of_going_wrong_is_named)
{
    const struct {
        Program *program;
        const char *text;
    } cases[] = {
        {throws_at_the_end, "the program was killed after printing \"Unhandled exception. Oops\", "
                            "where with the default code it exited with status 0"},
        {crashes_in_silence, "was killed, where with the default code it ran on"},
        {goes_wrong_once_optimised, "printed \"cost=5 sum=-1\", where the default code gives"},
        {threads_share_fixed_work, "lines like \"piece gave "},
        {sorts_words_wrongly, "printed \"pear\", where the default code gives \"apple\""},
        {complains, "printed \"MISMATCH\", which the default code does not"},
        {skips_a_line, "left out \"found one\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = judge(cases[i].program, 1);
        if (!found || !strstr(found, cases[i].text))
            fail_msg("expected %s, got %s", cases[i].text, found ? found : "nothing");
    }
}

static void only_timings(Process *process)
{
    for (int i = 0; i < process->batches; i++)
        say(process, "cost=%d", 60 / process->batches);
    succeed(process);
}

TEST(more_timings_in_the_same_time_raise_no_suspicion_but_fewer_in_less_do)
{
    for (guint same_time = 0; same_time < 2; same_time++) {
        Process process = {0};
        Transcript *plain = run(only_timings, &process, false, 30);
        g_autoptr(Transcript) varied = run(only_timings, &process, true, same_time ? 60 : 15);
        transcript_set_lifetime(plain, 10);
        transcript_set_lifetime(varied, same_time ? 10.2 : 5);
        g_autoptr(Differences) differences = differences_new(plain, varied);
        assert_int_equal(differences_count(differences), !same_time);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_timings_in_the_same_time_raise_no_suspicion_but_fewer_in_less_do),
        cmocka_unit_test(noise_is_no_difference_and_hides_none),
        cmocka_unit_test(each_way_of_going_wrong_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
