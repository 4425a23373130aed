#include "lab/overlap.h"

#include "host/clock.h"
#include "lab/fresh.h"
#include "stats/estimate.h"
#include "stats/sample.h"

#include <math.h>
#include <sched.h>
#include <signal.h>

/* Each turn loses the timing that spans its stop. */
#define LONGEST_VALUE_NS (10 * NS_PER_MS)
#define TURN_NS (8 * NS_PER_MS)
#define ROUNDS_NS (600 * NS_PER_MS)

enum {
    TURN_TIMINGS = 3, /* so that the median drops one that was disturbed */
    LEAST_ROUNDS = 8,
    MOST_ROUNDS = 32
};

typedef struct {
    Trial *trial;
    pid_t pid; /* of the .NET process, which may be a child of the command */
    double costs[MOST_ROUNDS];
} Side;

static void side_clear(Side *side)
{
    if (side->pid && !side->trial->run->finished)
        kill(side->pid, SIGCONT);
    trial_free(side->trial);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Side, side_clear)

bool overlap_suits(const Lab *lab)
{
    const Preparation *preparation = lab->preparation;
    for (guint i = 0; i < preparation->methods->len; i++)
        if (lab_method(lab, i)->tier == TIER_OSR)
            return false;
    return !lab->options.untimed && preparation->pace.steady &&
           preparation->pace.value_ns <= LONGEST_VALUE_NS;
}

static bool side_is_well(const Side *side, const Measurement *result)
{
    return result->outcome == OUTCOME_OK && !side->trial->run->finished;
}

static bool side_warm_up(Side *side, Lab *lab, const Variant *const *variants, Measurement *result,
                         GError **error)
{
    Trial *trial = side->trial = fresh_start(lab, PIN_NONE, variants, result, error);
    uint64_t warm_index = 0;
    if (!trial ||
        (result->outcome == OUTCOME_OK && !fresh_warm_up(trial, result, &warm_index, error)))
        return false;
    if (!side_is_well(side, result))
        return true;
    guint method = 0;
    while (!variants[method])
        method++;
    side->pid = (pid_t)trial_code(trial, method)->process->pid;
    kill(side->pid, SIGSTOP);
    return true;
}

/* Each CPU of a virtual machine has its own neighbours, so the main thread is woken on a given one.
 * It has its own affinity back at once, and the scheduler has no reason to move it. */
static void side_wake(const Side *side, int cpu)
{
    cpu_set_t own, one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    bool moved = sched_getaffinity(side->pid, sizeof own, &own) == 0 && CPU_ISSET(cpu, &own) &&
                 sched_setaffinity(side->pid, sizeof one, &one) == 0;
    kill(side->pid, SIGCONT);
    if (moved)
        sched_setaffinity(side->pid, sizeof own, &own);
}

/* A CPU that we may use and are not on, if there is one. */
static int cpu_to_spare(void)
{
    cpu_set_t allowed;
    int ours = MAX(sched_getcpu(), 0);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = CPU_SETSIZE; cpu-- > 0;)
            if (cpu != ours && CPU_ISSET(cpu, &allowed))
                return cpu;
    return ours;
}

/* The next pieces of work that neither side has begun. The one behind catches up in its turn. */
static bool window_choose(const Lab *lab, Side *const sides[2], Window *window, GError **error)
{
    const SubjectPace *pace = &lab->preparation->pace;
    *window = (Window){.from_index = pace->warm_values};
    for (guint i = 0; i < 2; i++) {
        if (!run_step(sides[i]->trial->run, 0, error))
            return false;
        window->from_index = MAX(window->from_index, sides[i]->trial->run->timings.count + 1);
    }
    window->to_index = window->from_index + MAX(TURN_NS / pace->value_ns, TURN_TIMINGS);
    return true;
}

static bool side_take_turn(Side *side, int cpu, Window window, guint round, Measurement *result,
                           GError **error)
{
    Run *run = side->trial->run;
    if (run->finished)
        return true;
    /* Its silence was our doing. */
    side->trial->resumed_ns = clock_now_ns();
    side_wake(side, cpu);
    while (!trial_went_wrong(side->trial, result) && !run->finished &&
           run->timings.count < window.to_index)
        if (!trial_step(side->trial, error))
            return false;
    if (side_is_well(side, result))
        kill(side->pid, SIGSTOP);
    side->costs[round] = selection_median(timing_log_select(&run->timings, window));
    return true;
}

bool overlap_time(Lab *lab, const Variant *const *const sides[2], Measurement results[2],
                  bool *done, GError **error)
{
    g_auto(Side) first = {0};
    g_auto(Side) second = {0};
    Side *both[] = {&first, &second};
    results[0] = results[1] = (Measurement){0};
    *done = false;
    for (guint i = 0; i < 2; i++) {
        if (!side_warm_up(both[i], lab, sides[i], &results[i], error))
            return false;
        if (!side_is_well(both[i], &results[i])) {
            *done = results[i].outcome == OUTCOME_VOID && !both[i]->trial->run->finished;
            return true;
        }
    }

    int cpu = cpu_to_spare();
    guint rounds = 0;
    for (uint64_t end = clock_now_ns() + ROUNDS_NS;
         rounds < LEAST_ROUNDS || (rounds < MOST_ROUNDS && clock_now_ns() < end); rounds++) {
        Window window;
        if (!window_choose(lab, both, &window, error))
            return false;
        for (guint turn = 0, i = g_rand_boolean(lab->random); turn < 2; turn++, i = 1 - i) {
            if (!side_take_turn(both[i], cpu, window, rounds, &results[i], error))
                return false;
            if (!side_is_well(both[i], &results[i]))
                return true;
        }
    }
    results[0].cost = sample_median(first.costs, rounds);
    results[1].cost =
        results[0].cost * exp(estimate_paired(second.costs, first.costs, rounds).value);
    for (guint i = 0; i < 2; i++)
        trial_check_lines(both[i]->trial, &results[i]);
    *done = true;
    return true;
}
