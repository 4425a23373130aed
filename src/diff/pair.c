#include "diff/pair.h"

#include <math.h>

#include "compare/subject.h"
#include "host/clock.h"
#include "host/error.h"
#include "target/process.h"

enum {
    WARMING_WAIT_MS = 5,
    LEAST_WARM_TIMINGS = 3,
    PATIENCE_IN_TIMINGS = 20,
    MOST_MISHAPS = 2,
};

static const double GRACE_S = 2, PATIENCE_S = 5;
/* A process may take longer to warm up than the surveyed one did. */
static const double WARM_UP_FACTOR = 1.25, WARM_UP_MARGIN_S = 0.1;
static const double LEAST_STEADY_S = 0.5;
/* The slower side may take this many of its warm-ups to reach the work at which the faster is warm.
 */
static const double MOST_CATCHING_UP = 2;

static double warm_s(const PairRunner *self, Side side)
{
    return WARM_UP_FACTOR * self->paces[side].warm_s + WARM_UP_MARGIN_S;
}

/* The first timing at which both sides are warm. */
static uint64_t warm_index(const PairRunner *self)
{
    return MAX(self->paces[SIDE_OLD].warm_count, self->paces[SIDE_NEW].warm_count);
}

static bool sides_keep_up(const PairRunner *self)
{
    for (Side side = 0; side < SIDES; side++) {
        const Pace *pace = &self->paces[side];
        double behind = (double)(warm_index(self) - pace->warm_count);
        if (behind * (double)pace->interval_ns / NS_PER_SECOND >
            fmin(MOST_CATCHING_UP * warm_s(self, side), self->options->most_warm_up_s))
            return false;
    }
    return true;
}

/* The agent makes a survey slow to start, so a warm-up counts from the first timing. */
static double working_s(const Run *run)
{
    return run->timings.count ? (double)(clock_now_ns() - run->timings.first_ns) / NS_PER_SECOND
                              : 0;
}

static bool side_is_warm(const PairRunner *self, Side side, const Run *run)
{
    return run->timings.count > self->paces[side].warm_count &&
           working_s(run) >= warm_s(self, side);
}

static Run *side_start(const PairRunner *self, Side side, Guard *guard, GError **error)
{
    RunOptions how = {{.without_agent = true,
                       .echo = self->options->echo,
                       .timeout_s = self->options->timeout_s * (guard ? SIDES : 1),
                       .accesses = guard_listener(guard)}};
    return run_start(self->subjects[side], &how, error);
}

/* What a process has done so far. */
typedef struct {
    double cpu_s; /* NAN if it cannot be read */
    uint64_t count;
} Mark;

static Mark mark_take(const Run *run)
{
    const TargetExit *exit = target_exit(run->target);
    if (exit)
        return (Mark){(double)(exit->user_ns + exit->system_ns) / NS_PER_SECOND,
                      run->timings.count};
    clockid_t clock;
    struct timespec used;
    bool known = clock_getcpuclockid(target_pid(run->target), &clock) == 0 &&
                 clock_gettime(clock, &used) == 0;
    return (Mark){known ? (double)used.tv_sec + (double)used.tv_nsec / NS_PER_SECOND : NAN,
                  run->timings.count};
}

static void steady_summarise(const Run *run, Mark from, Mark to, double cost, RunSummary *summary)
{
    Selection timings = timing_log_select(&run->timings, (Window){.from_index = from.count});
    double shortest_ns = INFINITY;
    for (guint i = 0; i < timings.length; i++)
        shortest_ns =
            fmin(shortest_ns, (double)(timings.first[i].end_ns - timings.first[i].start_ns));
    summary->figures[FIGURE_METRIC] = cost;
    summary->figures[FIGURE_WALL] = shortest_ns / NS_PER_SECOND;
    /* A script's own CPU time says nothing of the program that it waits for. */
    bool is_worker = process_has_runtime(target_pid(run->target)) || run->finished;
    if (to.count >= from.count + LEAST_WARM_TIMINGS && is_worker)
        summary->figures[FIGURE_CPU] = (to.cpu_s - from.cpu_s) / (double)(to.count - from.count);
}

typedef struct {
    Run *runs[SIDES];
} Couple;

static void couple_clear(Couple *couple)
{
    for (Side side = 0; side < SIDES; side++)
        run_free(couple->runs[side]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Couple, couple_clear)

static bool couple_is_well(const PairRunner *self, const Couple *couple)
{
    return !run_is_over(couple->runs[SIDE_OLD]) && !run_is_over(couple->runs[SIDE_NEW]) &&
           !guard_objection(self->guard);
}

/* Tiering mostly waits for its timers, so two take little longer than one. */
static bool couple_warm_up(const PairRunner *self, Couple *couple, GError **error)
{
    bool warm[SIDES] = {false, false};
    while (!(warm[SIDE_OLD] && warm[SIDE_NEW]) && couple_is_well(self, couple)) {
        guard_check_memory(self->guard, couple->runs);
        for (Side side = 0; side < SIDES; side++) {
            if (!run_step(couple->runs[side], warm[side] ? 0 : WARMING_WAIT_MS, error))
                return false;
            if (!warm[side] && (warm[side] = side_is_warm(self, side, couple->runs[side])))
                turns_hold(couple->runs[side]);
        }
    }
    return true;
}

/* `*done` stays false if either failed or ended early. Run apart, they will say why. */
static bool pair_take_turns(PairRunner *self, Side first, RunSummary summaries[SIDES], bool *done,
                            GError **error)
{
    g_auto(Couple) couple = {0};
    if (!(couple.runs[first] = side_start(self, first, self->guard, error)) ||
        !(couple.runs[side_other(first)] =
              side_start(self, side_other(first), self->guard, error)) ||
        !couple_warm_up(self, &couple, error))
        return false;
    if (!couple_is_well(self, &couple))
        return true;
    Run **runs = couple.runs;
    uint64_t interval_ns =
        MAX(self->paces[SIDE_OLD].interval_ns, self->paces[SIDE_NEW].interval_ns);
    Turns turns = {
        .runs = {runs[SIDE_OLD], runs[SIDE_NEW]},
        .workers = {target_pid(runs[SIDE_OLD]->target), target_pid(runs[SIDE_NEW]->target)},
        .value_ns = interval_ns,
        .from_index = warm_index(self),
        .patience_ns = (uint64_t)(PATIENCE_S * NS_PER_SECOND) + PATIENCE_IN_TIMINGS * interval_ns,
        .random = self->random,
        .guard = self->guard,
        .uncut = self->uncut};
    Mark marks[] = {mark_take(runs[SIDE_OLD]), mark_take(runs[SIDE_NEW])};
    double costs[SIDES];
    if (!turns_take(&turns, costs, error))
        return false;
    self->uncut = turns.uncut;
    *done = !isnan(costs[SIDE_OLD] + costs[SIDE_NEW]) && !guard_objection(self->guard) &&
            run_check(runs[SIDE_OLD], NULL) && run_check(runs[SIDE_NEW], NULL);
    for (Side side = 0; *done && side < SIDES; side++)
        steady_summarise(runs[side], marks[side], mark_take(runs[side]), costs[side],
                         &summaries[side]);
    return true;
}

/* Runs one side to its end, or until it has shown its steady state on the work that both can reach.
 */
static Run *side_run(const PairRunner *self, Side side, RunSummary *summary, GError **error)
{
    g_autoptr(Run) run = side_start(self, side, NULL, error);
    if (!run)
        return NULL;
    bool is_steady = sides_are_steady(self->paces);
    bool catches_up = is_steady && sides_keep_up(self) && !run->subject->source->iterates;
    double stop_s = warm_s(self, side) + fmax(LEAST_STEADY_S, warm_s(self, side) / 2);
    uint64_t least = catches_up ? warm_index(self) : self->paces[side].warm_count;
    Mark warm = {NAN};
    while (!run_is_over(run) &&
           !(is_steady && working_s(run) >= stop_s &&
             run->timings.count >= least + MAX(least / 4, 2 * LEAST_WARM_TIMINGS))) {
        if (!run_step(run, RUN_WAIT_MS, error))
            return NULL;
        if (is_steady && !warm.count && side_is_warm(self, side, run))
            warm = mark_take(run);
    }
    if (is_steady)
        steady_summarise(run, warm, mark_take(run), NAN, summary);
    run_stop(run, GRACE_S);
    if (!run_check(run, error))
        return NULL;
    if (!is_steady)
        *summary = run_summarise(run);
    return g_steal_pointer(&run);
}

/* On the last third of the lines that both printed, unless the faster was not yet warm there. Each
 * iteration of a benchmark is like the next. */
static void costs_choose(PairRunner *self, Run *const runs[SIDES], RunSummary summaries[SIDES])
{
    uint64_t counts[] = {runs[SIDE_OLD]->timings.count, runs[SIDE_NEW]->timings.count};
    uint64_t both = MIN(counts[SIDE_OLD], counts[SIDE_NEW]);
    Window window = {.from_index = 2 * both / 3, .to_index = both};
    bool is_warm = warm_index(self) + LEAST_WARM_TIMINGS <= both;
    bool iterates = runs[SIDE_OLD]->subject->source->iterates;
    window.from_index = MAX(window.from_index, warm_index(self));
    self->unequal_work |= !is_warm && !iterates && counts[SIDE_OLD] != counts[SIDE_NEW];
    for (Side side = 0; side < SIDES; side++) {
        const TimingLog *log = &runs[side]->timings;
        summaries[side].figures[FIGURE_METRIC] = selection_median(
            is_warm && !iterates ? timing_log_select(log, window)
                                 : timing_log_warm(log, log->count, NEVER_SETTLED));
    }
}

static bool pair_run_apart(PairRunner *self, Side first, RunSummary summaries[SIDES],
                           GError **error)
{
    g_auto(Couple) couple = {0};
    for (Side side = first, turn = 0; turn < SIDES; side = side_other(side), turn++) {
        if (!(couple.runs[side] = side_run(self, side, &summaries[side], error))) {
            if (!g_error_matches(*error, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED))
                g_prefix_error(error, "the %s side: ", side_name(side));
            return false;
        }
    }
    if (sides_are_steady(self->paces))
        costs_choose(self, couple.runs, summaries);
    return true;
}

static void turns_give_up(PairRunner *self, const char *why)
{
    self->takes_turns = false;
    self->hindrance = g_strdup(why);
}

static bool pair_run(Runner *runner, guint first, RunSummary summaries[SIDES], GError **error)
{
    PairRunner *self = (PairRunner *)runner;
    double start_s = clock_now_seconds();
    bool done = false;
    if (self->takes_turns && !pair_take_turns(self, first, summaries, &done, error))
        return false;
    if (self->takes_turns && guard_objection(self->guard))
        turns_give_up(self, guard_objection(self->guard));
    else if (self->takes_turns && !done && ++self->mishaps == MOST_MISHAPS)
        turns_give_up(self, "the program ends too soon, or fails, when two are alive at once");
    if (!done && !pair_run_apart(self, first, summaries, error))
        return false;
    summaries[SIDE_OLD].elapsed_s = summaries[SIDE_NEW].elapsed_s =
        (clock_now_seconds() - start_s) / SIDES;
    return true;
}

PairRunner *pair_runner_new(Subject *const subjects[SIDES], const Pace paces[SIDES],
                            const SurveyOptions *options, guint32 seed)
{
    PairRunner *self = g_new(PairRunner, 1);
    *self = (PairRunner){{.run_pair = pair_run},
                         {subjects[SIDE_OLD], subjects[SIDE_NEW]},
                         paces,
                         options,
                         g_rand_new_with_seed(seed),
                         guard_new(subjects[SIDE_OLD])};
    g_autoptr(Guard) other = guard_new(subjects[SIDE_NEW]);
    const char *objection =
        guard_objection(other) ? guard_objection(other) : guard_objection(self->guard);
    self->takes_turns = sides_are_steady(self->paces) && sides_keep_up(self);
    if (self->takes_turns && objection)
        turns_give_up(self, objection);
    return self;
}

void pair_runner_free(PairRunner *runner)
{
    if (!runner)
        return;
    guard_free(runner->guard);
    g_rand_free(runner->random);
    g_free(runner->hindrance);
    g_free(runner);
}
