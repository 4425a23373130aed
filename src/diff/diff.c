#include "diff/diff.h"

#include <math.h>

#include "compare/compare.h"
#include "compare/judge.h"
#include "diff/blame.h"
#include "diff/pair.h"
#include "host/clock.h"
#include "host/error.h"
#include "stats/spell.h"

/* Parts of the budget, with their bounds in seconds. */
static const double WARM_UP_PART = 1.0 / 15, LEAST_WARM_UP_S = 1.5;
static const double SAMPLING_PART = 1.0 / 60, LEAST_SAMPLING_S = 0.3, MOST_SAMPLING_S = 3;
static const double MOST_RESERVED = 0.25;

/* The CPU time and the metric tell one story if their ratios are this close, as logarithms, or
 * this part of the metric's. */
static const double CPU_TOLERANCE = 0.03, CPU_TOLERANCE_OF_EFFECT = 0.3, CPU_STANDARD_ERRORS = 3;
static const double CPU_ALPHA = 0.05;

typedef struct {
    Difference *difference;
    Subject *const *subjects;
    const DiffOptions *options;
    SurveyOptions survey;
    Takes takes;
    Pace paces[SIDES];
    double deadline_s;
    double surveys_s; /* that one of each side took */
} Job;

/* Keeps a failure of the program in `*text`. Ctrl-C and wrong usage are passed on instead. */
static bool failure_keep(GError *failure, Side side, char **text, GError **error)
{
    if (g_error_matches(failure, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED) ||
        g_error_matches(failure, JITSCOPE_ERROR, JITSCOPE_ERROR_USAGE)) {
        g_propagate_error(error, failure);
        return false;
    }
    *text = g_strdup_printf("the %s side: %s", side_name(side), failure->message);
    g_error_free(failure);
    return true;
}

/* Adds a take of each side, unless the program fails. */
static bool surveys_run(Job *job, Pace paces[SIDES], char **failure, GError **error)
{
    double start_s = clock_now_seconds();
    for (Side side = 0; side < SIDES; side++) {
        progress_update(job->options->progress, PROGRESS_SAME, "sampling %s", side_name(side));
        GError *fault = NULL;
        if (!survey_take(job->subjects[side], &job->survey, &job->takes.of[side][job->takes.count],
                         &paces[side], &fault))
            return failure_keep(fault, side, failure, error);
        /* Both sides' numbers are read in the unit of the first. */
        if (side == SIDE_OLD && job->subjects[side]->metric)
            metric_set_scale(job->subjects[SIDE_NEW]->metric,
                             metric_scale(job->subjects[side]->metric));
    }
    job->takes.count++;
    job->surveys_s = clock_now_seconds() - start_s;
    return true;
}

/* Each side of a benchmark has found its own number of calls for an iteration. */
static void iterations_equalise(Job *job)
{
    guint calls = MIN(job->subjects[SIDE_OLD]->calls, job->subjects[SIDE_NEW]->calls);
    for (Side side = 0; calls && side < SIDES; side++) {
        Pace *pace = &job->paces[side];
        pace->interval_ns = MAX(pace->interval_ns * calls / job->subjects[side]->calls, 1);
        pace->warm_count = pace->warm_count * job->subjects[side]->calls / calls;
        job->subjects[side]->calls = calls;
    }
}

static bool effects_agree(Estimate a, Estimate b)
{
    return fabs(a.value - b.value) <=
           fmax(CPU_STANDARD_ERRORS * hypot(a.error, b.error),
                fmax(CPU_TOLERANCE, CPU_TOLERANCE_OF_EFFECT * fabs(b.value)));
}

/* Samples are of CPU time, and of all that the program does. The ratio may be of neither. */
static Estimate scale_find(const Job *job, const Comparison *comparison, const History *history)
{
    Estimate timed = judge_effect(history, SIDE_NEW, comparison->headline);
    Estimate cpu = judge_effect(history, SIDE_NEW, FIGURE_CPU);
    Estimate wall = judge_effect(history, SIDE_NEW, FIGURE_WALL);
    if (cpu.count < 2 || effects_agree(cpu, timed))
        return timed;
    /* A harness's own work between iterations waters the CPU ratio down, and is not sampled. */
    double followed = cpu.value / timed.value;
    if (job->subjects[0]->source->iterates && followed >= 0.5 && followed <= 1)
        return timed;
    Doubts *doubts = job->difference->doubts;
    bool is_fixed = effects_agree(cpu, (Estimate){0}) && effects_agree(wall, (Estimate){0});
    if (is_fixed && comparison->headline == FIGURE_METRIC && !job->subjects[0]->source->iterates) {
        doubts_add(doubts, "paced",
                   "Both sides print the metric at the same pace, so the methods' parts take it "
                   "that the metric covers all of the program's work.");
        return timed;
    }
    doubts_add(
        doubts, "cpu-differs",
        "CPU time for the same work is %s, and the methods' parts are of that. %s",
        spell_times(exp(cpu.value)).text,
        fabs(cpu.value) < fabs(timed.value)
            ? "The rest of the ratio is waiting, or the metric times only a part of the work."
            : "The ratio misses what other threads do, and what few of the timings hold.");
    return cpu;
}

static void doubts_raise(const Job *job, const Comparison *comparison, const PairRunner *runner)
{
    Difference *difference = job->difference;
    const Pace *paces = job->paces;
    for (Side side = 0; side < SIDES; side++) {
        if (paces[side].is_unsettled)
            doubts_add(difference->doubts, "not-warm",
                       "Much of the %s side's code was still waiting to be optimised, so this is "
                       "not its steady state. Make the runs longer, or raise --budget.",
                       side_name(side));
        if (!paces[side].runtime)
            doubts_add(difference->doubts, "not-observed",
                       "No .NET runtime was seen in the %s side, so its time is not traced to "
                       "methods.",
                       side_name(side));
        if (comparison->outcomes[side].modes.found && difference->verdict == RATIO_UNCLEAR)
            doubts_add(difference->doubts, "two-modes",
                       "The %s side's processes fall into two speeds. jitscope compare looks for "
                       "the reason.",
                       side_name(side));
    }
    if (paces[SIDE_OLD].runtime && paces[SIDE_NEW].runtime &&
        !g_str_equal(paces[SIDE_OLD].runtime, paces[SIDE_NEW].runtime))
        doubts_add(difference->doubts, "two-runtimes",
                   "The old side ran on .NET %s, the new on %s.", paces[SIDE_OLD].runtime,
                   paces[SIDE_NEW].runtime);
    if (runner->unequal_work)
        doubts_add(difference->doubts, "unequal-work",
                   "The slower side did not get to the lines at which the faster is warm, so the "
                   "ratio holds only if each line stands for the same work.");
    if (runner->hindrance && !isnan(difference->deciding_budget_s))
        doubts_add(difference->doubts, "no-overlap",
                   "The sides ran one after the other, which is noisier than taking turns, because "
                   "%s.",
                   runner->hindrance);
}

static void verdict_read(const Job *job, const Comparison *comparison, const History *history,
                         const CompareOptions *schedule)
{
    Difference *difference = job->difference;
    const Figure *figure = comparison_headline(comparison, &comparison->outcomes[SIDE_NEW]);
    double limit = job->options->max_ratio;
    difference->ratio = figure->ratio;
    difference->verdict = figure->verdict;
    difference->pairs = figure->pairs;
    difference->gate = !limit                        ? GATE_NONE
                       : figure->ratio.low > limit   ? GATE_FAILED
                       : figure->ratio.high <= limit ? GATE_PASSED
                                                     : GATE_UNCLEAR;
    difference->unit = comparison->headline == FIGURE_WALL ? "s" : job->subjects[0]->source->unit;
    for (Side side = 0; side < SIDES; side++)
        difference->medians[side] =
            comparison_headline(comparison, &comparison->outcomes[side])->median;
    if (limit ? difference->gate == GATE_UNCLEAR : difference->verdict == RATIO_UNCLEAR)
        difference->deciding_budget_s =
            fmax(compare_seconds_to_decide(comparison, history, schedule, SIDE_NEW) +
                     MOST_TAKES * job->surveys_s,
                 1.5 * job->options->budget_s);
}

/* The ratio is of typical timings. A cost that few of them hold, such as a full collection now and
 * then, shows only in the CPU time. */
static void verdict_check_cpu(const Job *job, const History *history)
{
    Difference *difference = job->difference;
    Estimate estimate = judge_effect(history, SIDE_NEW, FIGURE_CPU);
    if (estimate.count < 2)
        return;
    Ratio cpu = estimate_ratio(estimate, CPU_ALPHA / MAX(job->options->benchmarks, 1));
    if (cpu.low <= difference->ratio.high)
        return;
    bool was_same = difference->verdict == RATIO_SAME && cpu.low > 1 + CPU_TOLERANCE;
    bool had_passed = difference->gate == GATE_PASSED && cpu.low > job->options->max_ratio;
    difference->verdict = was_same ? RATIO_UNCLEAR : difference->verdict;
    difference->gate = had_passed ? GATE_UNCLEAR : difference->gate;
    if (was_same || had_passed)
        doubts_add(difference->doubts, "rare-cost",
                   "A slowdown is not ruled out, since the same work takes %s the CPU time. To "
                   "judge that, time the command whole or make each timing longer.",
                   spell_ratio(cpu).text);
}

static bool rounds_run(Job *job, Estimate *scale, GError **error)
{
    const DiffOptions *options = job->options;
    g_autoptr(GPtrArray) configs = configs_parse((const char *[]){"old:", "new:", NULL}, NULL);

    CompareOptions schedule = {configs,
                               fmax(options->budget_s - job->surveys_s, G_MINDOUBLE),
                               .reserve_s = fmin(job->surveys_s, MOST_RESERVED * options->budget_s),
                               .benchmarks = options->benchmarks,
                               .seed = options->seed,
                               .progress = options->progress,
                               .max_ratio = options->max_ratio};
    g_autoptr(Comparison) comparison = comparison_new("", configs);
    comparison->headline = job->subjects[0]->source->whole ? FIGURE_WALL : FIGURE_METRIC;
    comparison->higher_is_better = job->subjects[0]->higher_is_better;
    g_autoptr(History) history = history_new(SIDES);
    g_autoptr(PairRunner) runner =
        pair_runner_new(job->subjects, job->paces, &job->survey, options->seed);
    if (!compare_time(comparison, &runner->runner, history, &schedule, error))
        return false;
    if ((job->difference->failure = g_strdup(comparison->outcomes[SIDE_OLD].failure)))
        return true;
    verdict_read(job, comparison, history, &schedule);
    doubts_raise(job, comparison, runner);
    if (sides_are_steady(job->paces))
        verdict_check_cpu(job, history);
    if (job->paces[SIDE_OLD].runtime && job->paces[SIDE_NEW].runtime)
        *scale = scale_find(job, comparison, history);
    return true;
}

/* A second process of each side has to bear out the first, even past the budget if they differ. */
static bool causes_seek(Job *job, Estimate scale, GError **error)
{
    Difference *difference = job->difference;
    if (!job->paces[SIDE_OLD].runtime || !job->paces[SIDE_NEW].runtime)
        return true;
    if (difference->verdict != RATIO_SLOWER && difference->verdict != RATIO_FASTER &&
        effects_agree(scale, (Estimate){0})) {
        blame_assign(difference, &job->takes, scale);
        if (difference->methods->len == 0 || clock_now_seconds() + job->surveys_s > job->deadline_s)
            return true;
    }
    g_autofree char *failure = NULL;
    if (!surveys_run(job, (Pace[SIDES]){0}, &failure, error))
        return false;
    if (failure)
        doubts_add(difference->doubts, "not-observed", "A second sampled run failed, on %s",
                   failure);
    blame_assign(difference, &job->takes, scale);
    return true;
}

Difference *diff_subjects(const char *name, Subject *const subjects[SIDES],
                          const DiffOptions *options, GError **error)
{
    g_autoptr(Difference) difference = difference_new(name, DIFFERENCE_TIMED);
    double budget_s = options->budget_s;
    Job job = {difference,
               subjects,
               options,
               {fmax(WARM_UP_PART * budget_s, LEAST_WARM_UP_S),
                CLAMP(SAMPLING_PART * budget_s, LEAST_SAMPLING_S, MOST_SAMPLING_S),
                options->timeout_s, options->echo},
               {.catalog = options->catalog, .also_own = options->also_own},
               .deadline_s = clock_now_seconds() + budget_s};
    Estimate scale = {0};
    bool done = surveys_run(&job, job.paces, &difference->failure, error);
    if (done && !difference->failure) {
        job.takes.sets_warm_up_apart = sides_are_steady(job.paces);
        iterations_equalise(&job);
        done = rounds_run(&job, &scale, error);
    }
    if (done && !difference->failure)
        done = causes_seek(&job, scale, error);
    difference->status = difference->failure ? DIFFERENCE_FAILED : DIFFERENCE_TIMED;
    takes_clear(&job.takes);
    return done ? g_steal_pointer(&difference) : NULL;
}

static const char *first_event(const Profile *profile)
{
    return profile->events->len ? g_array_index(profile->events, ProfileEvent, 0).name : "nothing";
}

Difference *diff_recordings(Profile *const profiles[SIDES], const DiffOptions *options)
{
    Difference *difference = difference_new(NULL, DIFFERENCE_SHARES);
    g_auto(Takes) takes = {.count = 1,
                           .sets_warm_up_apart = true,
                           .catalog = options->catalog,
                           .also_own = options->also_own};
    bool iterate = profiles[SIDE_OLD]->iterations->len && profiles[SIDE_NEW]->iterations->len;
    for (Side side = 0; side < SIDES; side++) {
        takes.of[side][0] = (Take){profiles[side], {.iterations_only = iterate}};
        doubts_merge(difference->doubts, profiles[side]->notes);
    }
    if (!g_str_equal(first_event(profiles[SIDE_OLD]), first_event(profiles[SIDE_NEW])))
        doubts_add(difference->doubts, "two-events",
                   "The old recording sampled %s and the new one %s, so their shares may differ "
                   "for that alone.",
                   first_event(profiles[SIDE_OLD]), first_event(profiles[SIDE_NEW]));
    blame_assign(difference, &takes, (Estimate){0});
    return difference;
}
