/* A turn is a few timings, less the one that spans its stop. Timings that are longer than a turn
 * should be are cut into turns instead, and the time for which we stopped them is left out. */
#include "run/turns.h"

#include "host/clock.h"
#include "record/procfs.h"
#include "stats/estimate.h"
#include "stats/sample.h"

#include <math.h>
#include <sched.h>
#include <signal.h>

#define TURN_NS (10 * NS_PER_MS)
#define LONGEST_UNCUT_NS (40 * NS_PER_MS)
#define SHORTEST_NS (200 * NS_PER_MS) /* two of the runtime's tiering delays */
#define USUAL_NS (700 * NS_PER_MS)
#define CUT_WORK_NS (500 * NS_PER_MS)

/* More rounds are of no use once their error is this small, or this part of the effect. */
static const double ENOUGH_ERROR = 0.003;
static const double ENOUGH_ERROR_OF_EFFECT = 0.04;
/* Timings can be cut if they are this close to wall times, of work that never waits. */
static const double CUT_TOLERANCE = 0.05;
static const double LEAST_BUSY = 0.85;

enum {
    TURN_TIMINGS = 3, /* so that the median drops one that was disturbed */
    CROWDED_ONE_IN = 2,
    FEW_ROUNDS = 2,
    LEAST_ROUNDS = 6,
    MOST_ROUNDS = 64
};

static void run_signal(const Run *run, int signal)
{
    if (!run->finished)
        kill(-target_pid(run->target), signal);
}

void turns_hold(const Run *run)
{
    run_signal(run, SIGSTOP);
}

void turns_release(const Run *run)
{
    run_signal(run, SIGCONT);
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

/* Each CPU of a virtual machine has its own neighbours, so the main thread is woken on a given one.
 * It has its own affinity back at once, and the scheduler has no reason to move it. */
static void side_wake(const Turns *turns, guint side, int cpu)
{
    pid_t worker = turns->workers[side];
    cpu_set_t own, one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    bool moved = sched_getaffinity(worker, sizeof own, &own) == 0 && CPU_ISSET(cpu, &own) &&
                 sched_setaffinity(worker, sizeof one, &one) == 0;
    turns_release(turns->runs[side]);
    if (moved)
        sched_setaffinity(worker, sizeof own, &own);
}

static uint64_t busy_ns(pid_t pid)
{
    Scheduled so_far = procfs_scheduled(pid);
    return so_far.running_ns + so_far.waiting_ns;
}

static bool may_go_on(const Turns *turns)
{
    guard_check_memory(turns->guard, turns->runs);
    return !run_is_over(turns->runs[0]) && !run_is_over(turns->runs[1]) &&
           !guard_objection(turns->guard) && !(turns->spoiled && turns->spoiled(turns->data));
}

/* The next pieces of work that neither side has begun. The one behind catches up in its turn. */
static bool window_choose(const Turns *turns, uint64_t timings, Window *window, GError **error)
{
    *window = (Window){.from_index = turns->from_index};
    for (guint i = 0; i < 2; i++) {
        if (!run_step(turns->runs[i], 0, error))
            return false;
        window->from_index = MAX(window->from_index, turns->runs[i]->timings.count + 1);
    }
    window->to_index = window->from_index + timings;
    return true;
}

typedef struct {
    double median, least;
    bool crowded; /* other processes had much of its CPU, and so of most of its timings */
} Turn;

/* The costs stay NAN unless the side gets to the window's end. */
static bool side_take_turn(const Turns *turns, guint side, int cpu, Window window, Turn *turn,
                           GError **error)
{
    Run *run = turns->runs[side];
    Scheduled before = procfs_scheduled(turns->workers[side]);
    uint64_t woken = clock_now_ns();
    side_wake(turns, side, cpu);
    while (run->timings.count < window.to_index && may_go_on(turns) &&
           clock_now_ns() < MAX(woken, run->timings.last_ns) + turns->patience_ns)
        if (!run_step(run, RUN_WAIT_MS, error))
            return false;
    turns_hold(run);
    Scheduled after = procfs_scheduled(turns->workers[side]);
    Selection taken = run->timings.count < window.to_index
                          ? (Selection){0}
                          : timing_log_select(&run->timings, window);
    *turn = (Turn){selection_median(taken), selection_quantile(taken, 0),
                   CROWDED_ONE_IN * (after.waiting_ns - before.waiting_ns) >
                       after.running_ns - before.running_ns};
    return true;
}

typedef struct {
    double costs[2][MOST_ROUNDS];
    guint count;
    guint settled; /* the first since either side last compiled anything */
} Rounds;

/* Code that keeps changing is taken as it is in the later half. */
static guint rounds_first(const Rounds *rounds)
{
    return MIN(rounds->settled, rounds->count / 2);
}

static Estimate rounds_estimate(const Rounds *rounds)
{
    guint first = rounds_first(rounds);
    return estimate_paired(rounds->costs[1] + first, rounds->costs[0] + first,
                           rounds->count - first);
}

static bool rounds_suffice(const Rounds *rounds, uint64_t elapsed_ns)
{
    if (rounds->count < LEAST_ROUNDS)
        return rounds->count >= FEW_ROUNDS && elapsed_ns > 2 * USUAL_NS;
    Estimate estimate = rounds_estimate(rounds);
    bool precise =
        estimate.count >= LEAST_ROUNDS && rounds->settled <= rounds->count / 2 &&
        estimate.error <= fmax(ENOUGH_ERROR, ENOUGH_ERROR_OF_EFFECT * fabs(estimate.value));
    return rounds->count == MOST_ROUNDS || elapsed_ns > (precise ? SHORTEST_NS : USUAL_NS);
}

static void rounds_conclude(const Rounds *rounds, double costs[2])
{
    guint first = rounds_first(rounds);
    costs[0] = sample_median(rounds->costs[0] + first, rounds->count - first);
    costs[1] = costs[0] * exp(rounds_estimate(rounds).value);
}

static bool take_whole(const Turns *turns, int cpu, double costs[2], GError **error)
{
    uint64_t timings = turns->value_ns > TURN_NS ? 1 : MAX(TURN_NS / turns->value_ns, TURN_TIMINGS);
    Rounds rounds = {0};
    for (uint64_t start = clock_now_ns(); !rounds_suffice(&rounds, clock_now_ns() - start);) {
        Window window;
        Turn taken[2];
        uint64_t began = clock_now_ns();
        if (!window_choose(turns, timings, &window, error))
            return false;
        for (guint turn = 0, i = g_rand_boolean(turns->random); turn < 2; turn++, i = 1 - i) {
            if (!side_take_turn(turns, i, cpu, window, &taken[i], error))
                return false;
            if (!isnan(taken[i].median))
                continue;
            /* A program may come to its proper end. Whether it did is the caller's to check. */
            if (rounds.count >= LEAST_ROUNDS && (turns->runs[i]->finished || !may_go_on(turns)))
                rounds_conclude(&rounds, costs);
            return true;
        }
        for (guint i = 0; i < 2; i++)
            rounds.costs[i][rounds.count] =
                taken[0].crowded || taken[1].crowded ? taken[i].least : taken[i].median;
        rounds.count++;
        if (MAX(turns->runs[0]->last_code_ns, turns->runs[1]->last_code_ns) > began)
            rounds.settled = rounds.count;
    }
    rounds_conclude(&rounds, costs);
    return true;
}

/* One side whose timings are cut into turns. */
typedef struct {
    const Run *run;
    GArray *spans;    /* Window: when it was let run */
    double per_ns;    /* what its metric makes of a nanosecond between two timings */
    uint64_t busy_ns; /* when the turns began */
} Cut;

static void cut_clear(Cut *cut)
{
    g_array_unref(cut->spans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cut, cut_clear)

static const Timing *last_timing(const Run *run)
{
    const GArray *kept = run->timings.kept;
    return &g_array_index(kept, Timing, kept->len - 1);
}

static double timing_per_ns(const Timing *timing)
{
    return timing->cost / (double)MAX(timing->end_ns - timing->start_ns, 1);
}

static Cut cut_begin(const Turns *turns, guint side)
{
    const Run *run = turns->runs[side];
    return (Cut){run, g_array_new(false, false, sizeof(Window)), timing_per_ns(last_timing(run)),
                 busy_ns(turns->workers[side])};
}

static double cut_running_ns(const Cut *cut, uint64_t from_ns, uint64_t to_ns)
{
    double sum = 0;
    for (guint i = 0; i < cut->spans->len; i++) {
        const Window *span = &g_array_index(cut->spans, Window, i);
        sum += fmax((double)MIN(span->to_ns, to_ns) - (double)MAX(span->from_ns, from_ns), 0);
    }
    return sum;
}

/* In timings. The side that is behind goes next, so both cross the window in the same seconds. */
static double cut_progress(const Cut *cut, uint64_t value_ns)
{
    const Timing *last = last_timing(cut->run);
    double usual = cut->spans->len && last->start_ns > g_array_index(cut->spans, Window, 0).from_ns
                       ? cut_running_ns(cut, last->start_ns, last->end_ns)
                       : (double)value_ns;
    double since = cut_running_ns(cut, last->end_ns, UINT64_MAX);
    return (double)cut->run->timings.count +
           since / fmax(usual, 1) / (1 + since / fmax(4 * usual, 1));
}

static bool cut_take_turn(const Turns *turns, Cut *cut, guint side, int cpu, GError **error)
{
    Window span = {.from_ns = clock_now_ns()};
    side_wake(turns, side, cpu);
    for (uint64_t now = span.from_ns; now < span.from_ns + TURN_NS && may_go_on(turns);
         now = clock_now_ns())
        if (!run_step(turns->runs[side], (int)((span.from_ns + TURN_NS - now) / NS_PER_MS) + 1,
                      error))
            return false;
    turns_hold(turns->runs[side]);
    span.to_ns = clock_now_ns();
    g_array_append_val(cut->spans, span);
    return run_step(turns->runs[side], 0, error);
}

/* False if leaving out the stops would not give what the timings are without them: they measure
 * something else than the time between them, or the program's waits went on while it was stopped.
 */
static bool cut_costs(const Cut *cut, pid_t worker, Window window, double *costs)
{
    Selection taken = timing_log_select(&cut->run->timings, window);
    double scales[MOST_ROUNDS];
    for (guint i = 0; i < taken.length; i++) {
        const Timing *timing = &taken.first[i];
        scales[i] = timing_per_ns(timing) / cut->per_ns;
        costs[i] = timing_per_ns(timing) * cut_running_ns(cut, timing->start_ns, timing->end_ns);
    }
    double busy = (double)busy_ns(worker) - (double)cut->busy_ns;
    return taken.moments == window.to_index - window.from_index &&
           fabs(log(sample_median(scales, taken.length))) < CUT_TOLERANCE &&
           busy > LEAST_BUSY * cut_running_ns(cut, 0, UINT64_MAX);
}

static bool take_cut(Turns *turns, int cpu, double costs[2], GError **error)
{
    Window window;
    Rounds rounds = {.count = (guint)CLAMP(CUT_WORK_NS / turns->value_ns, 1, MOST_ROUNDS)};
    if (!window_choose(turns, rounds.count, &window, error))
        return false;
    g_auto(Cut) first = cut_begin(turns, 0);
    g_auto(Cut) second = cut_begin(turns, 1);
    Cut *cuts[] = {&first, &second};
    for (;;) {
        bool done[] = {first.run->timings.count >= window.to_index,
                       second.run->timings.count >= window.to_index};
        if (done[0] && done[1])
            break;
        guint side = done[0] || (!done[1] && cut_progress(&second, turns->value_ns) <
                                                 cut_progress(&first, turns->value_ns));
        if (!may_go_on(turns) || cut_running_ns(cuts[side], cuts[side]->run->timings.last_ns,
                                                UINT64_MAX) > (double)turns->patience_ns)
            return true;
        if (!cut_take_turn(turns, cuts[side], side, cpu, error))
            return false;
    }
    turns->uncut = !cut_costs(&first, turns->workers[0], window, rounds.costs[0]) ||
                   !cut_costs(&second, turns->workers[1], window, rounds.costs[1]);
    if (!turns->uncut)
        rounds_conclude(&rounds, costs);
    return true;
}

bool turns_take(Turns *turns, double costs[2], GError **error)
{
    int cpu = cpu_to_spare();
    costs[0] = costs[1] = NAN;
    turns_hold(turns->runs[0]);
    turns_hold(turns->runs[1]);
    bool cut = turns->value_ns > LONGEST_UNCUT_NS && !turns->uncut;
    if (cut && !take_cut(turns, cpu, costs, error))
        return false;
    return (cut && !turns->uncut) || take_whole(turns, cpu, costs, error);
}
