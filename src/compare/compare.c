/* The schedule. It knows processes only through a Runner, and time only as what they report. */
#include "compare/compare.h"

#include "compare/cause.h"
#include "compare/judge.h"
#include "host/error.h"
#include "host/pause.h"
#include "stats/sample.h"

#include <math.h>

enum {
    MOST_ROUNDS = 1000,
    MOST_MODE_OBSERVATIONS = 24,
};

/* The headline intervals of all configurations and benchmarks hold together 95% of the time, and
 * none gives a false win more than once in a hundred. */
static const double FAMILY_ALPHA = 0.05, SINGLE_ALPHA = 0.02;

/* An automatic stop leaves room for this many rounds, but not at the price of ending in the
 * warm-up. */
static const double AFFORDED_ROUNDS = 7.5, SHORTEST_STOP_S = 1.5, LONGEST_STOP_S = 10;

static const double MOST_RESERVED = 0.15; /* of the budget, for explaining */

typedef struct {
    Comparison *comparison;
    Runner *runner;
    History *history;
    const CompareOptions *options;
    double alpha;
    double spent_s;
    const Observation *probe;
    GError *failure; /* of the program, in the latest run */
    guint pauses;
} Schedule;

static double options_alpha(const CompareOptions *options)
{
    size_t verdicts = (size_t)(options->configs->len - 1) * MAX(options->benchmarks, 1);
    return fmin(SINGLE_ALPHA, alpha_for_each(FAMILY_ALPHA, verdicts));
}

static const Config *config_at(const Schedule *schedule, guint config)
{
    return schedule->options->configs->pdata[config];
}

static void progress_tell(const Schedule *schedule, const char *doing, guint config)
{
    const CompareOptions *options = schedule->options;
    progress_update(options->progress, schedule->spent_s / options->budget_s, "%s %s", doing,
                    config_at(schedule, config)->name);
}

/* Keeps a failure of the program in `*text`. Ctrl-C and wrong usage are passed on instead. */
static bool failure_keep(Schedule *schedule, char **text, GError **error)
{
    g_autoptr(GError) failure = g_steal_pointer(&schedule->failure);
    if (g_error_matches(failure, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED) ||
        g_error_matches(failure, JITSCOPE_ERROR, JITSCOPE_ERROR_USAGE)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    *text = g_strdup(failure->message);
    return true;
}

/* What was measured across a pause is measured again, and so is what seemed to fail. */
static bool pause_recover(Schedule *schedule, GError **error)
{
    g_clear_error(&schedule->failure);
    progress_note(schedule->options->progress, PAUSE_NOTE);
    return pause_allow_retry(&schedule->pauses, error);
}

/* A configuration's observation number `index`, from the history if it is there. `*found` is NULL
 * if the program failed, and `*failure` then says how. */
static bool observation_get(Schedule *schedule, guint config, guint index, double stop_s,
                            const Observation **found, char **failure, GError **error)
{
    const GPtrArray *known = schedule->history->observations[config];
    *found = NULL;
    while (index >= known->len) {
        PauseMark mark = pause_mark();
        progress_tell(schedule, "observing", config);
        schedule->comparison->runs_made++;
        Observation *made = schedule->runner->observe(schedule->runner, config_at(schedule, config),
                                                      stop_s, &schedule->failure);
        if (paused_since(mark)) {
            observation_free(made);
            if (!pause_recover(schedule, error))
                return false;
            continue;
        }
        if (!made)
            return failure_keep(schedule, failure, error);
        if (!history_add_observation(schedule->history, config, made, error))
            return false;
    }
    *found = known->pdata[index];
    schedule->spent_s += (*found)->elapsed_s;
    return true;
}

static bool probe_run(Schedule *schedule, GError **error)
{
    const CompareOptions *options = schedule->options;
    double stop_s = options->stop_s;
    if (stop_s == COMPARE_STOP_AUTOMATIC)
        stop_s = CLAMP(options->budget_s / (AFFORDED_ROUNDS * options->configs->len),
                       SHORTEST_STOP_S, LONGEST_STOP_S);
    if (!observation_get(schedule, 0, 0, stop_s, &schedule->probe,
                         &schedule->comparison->outcomes[0].failure, error))
        return false;
    /* Every run of a comparison has the length of its first, whatever the budget is later. */
    if (schedule->probe)
        schedule->comparison->stopped_s =
            options->stop_s > 0 ? options->stop_s : schedule->probe->stopped_s;
    return true;
}

/* A difference is settled once its size is known to within half, not as soon as its sign is. */
static bool effect_is_decided(Estimate effect, const CompareOptions *options)
{
    double alpha = options_alpha(options);
    Ratio ratio = estimate_ratio_anytime(effect, alpha);
    RatioVerdict verdict = ratio_verdict(ratio);
    if (effect.count < JUDGE_LEAST_ROUNDS)
        return false;
    if (options->max_ratio && ratio.low <= options->max_ratio)
        return ratio.high <= options->max_ratio;
    return verdict == RATIO_SAME ||
           (verdict != RATIO_UNCLEAR &&
            estimate_margin_anytime(effect, alpha) <= fabs(effect.value) / 2);
}

static bool config_is_decided(const Schedule *schedule, guint config)
{
    return effect_is_decided(
        judge_effect(schedule->history, config, schedule->comparison->headline), schedule->options);
}

/* The configurations for the next round, the baseline among them. 1 means that all are decided. */
static guint round_members(const Schedule *schedule, guint *members)
{
    guint count = 0;
    for (guint config = 0; config < schedule->history->config_count; config++)
        if (config == 0 || (!schedule->comparison->outcomes[config].failure &&
                            !config_is_decided(schedule, config)))
            members[count++] = config;
    return count;
}

static double config_elapsed_s(const History *history, guint config)
{
    double elapsed_s = 0;
    for (guint round = 0; round < history->rounds->len; round++) {
        const RunSummary *run = history_run(history, round, config);
        elapsed_s += run ? run->elapsed_s : 0;
    }
    return elapsed_s;
}

static bool config_differs(const Schedule *schedule, guint config)
{
    Estimate effect = judge_effect(schedule->history, config, schedule->comparison->headline);
    RatioVerdict verdict = ratio_verdict(estimate_ratio_anytime(effect, schedule->alpha));
    return verdict == RATIO_FASTER || verdict == RATIO_SLOWER;
}

/* What explaining would take if the rounds ended now. */
static double reserve_s(const Schedule *schedule)
{
    guint wanted = 0;
    if (!schedule->probe)
        return config_differs(schedule, 1) ? schedule->options->reserve_s : 0;
    for (guint config = 0; schedule->probe->samples && config < schedule->history->config_count;
         config++) {
        g_autoptr(GArray) costs =
            history_figures(schedule->history, config, schedule->comparison->headline);
        if (modes_find((const double *)(void *)costs->data, costs->len).found)
            wanted += MOST_MODE_OBSERVATIONS;
        else if (config > 0)
            wanted += config_differs(schedule, config);
    }
    return fmin(wanted * schedule->probe->elapsed_s, MOST_RESERVED * schedule->options->budget_s);
}

/* An undecided configuration that is missing from the last round failed in it, in an earlier
 * comparison. It gets another try whatever the budget, so that a cached result never hides a
 * failure. */
static bool round_is_due(const Schedule *schedule, const guint *members, guint count)
{
    const History *history = schedule->history;
    double needed_s = 0;
    for (guint i = 0; i < count; i++) {
        if (history->rounds->len == 0 ||
            !history_run(history, history->rounds->len - 1, members[i]))
            return true;
        needed_s += config_elapsed_s(history, members[i]) / history_runs(history, members[i]);
    }
    return history->rounds->len < MOST_ROUNDS &&
           schedule->spent_s + needed_s + reserve_s(schedule) <= schedule->options->budget_s;
}

static bool pair_run(Schedule *schedule, guint first, GError **error)
{
    const CompareOptions *options = schedule->options;
    progress_update(options->progress, schedule->spent_s / options->budget_s, "round %u",
                    schedule->history->rounds->len + 1);
    PauseMark mark = pause_mark();
    RunSummary runs[] = {run_summary_empty(), run_summary_empty()};
    bool ran = schedule->runner->run_pair(schedule->runner, first, runs, &schedule->failure);
    schedule->comparison->runs_made += G_N_ELEMENTS(runs);
    if (paused_since(mark))
        return pause_recover(schedule, error);
    if (!ran)
        return failure_keep(schedule, &schedule->comparison->outcomes[0].failure, error);
    Round *round = g_new0(Round, 1);
    for (guint config = 0; config < G_N_ELEMENTS(runs); config++) {
        round->runs[config] = g_memdup2(&runs[config], sizeof *runs);
        schedule->spent_s += runs[config].elapsed_s;
    }
    return history_add_round(schedule->history, round, error);
}

static bool round_run(Schedule *schedule, const guint *members, guint count, GError **error)
{
    Comparison *comparison = schedule->comparison;
    guint number = schedule->history->rounds->len, order[CONFIGS_MAX];
    g_autoptr(GRand) random =
        g_rand_new_with_seed_array((guint32[]){schedule->options->seed, number}, 2);
    random_order(random, order, count);
    if (schedule->runner->run_pair)
        return pair_run(schedule, order[0], error);

    g_autofree char *doing = g_strdup_printf("round %u:", number + 1);
    g_autoptr(Round) round = g_new0(Round, 1);
    PauseMark mark = pause_mark();
    double spent_s = schedule->spent_s;
    for (guint i = 0; i < count && !comparison->outcomes[0].failure; i++) {
        guint config = members[order[i]];
        progress_tell(schedule, doing, config);
        comparison->runs_made++;
        RunSummary run = run_summary_empty();
        bool ran = schedule->runner->run(schedule->runner, config_at(schedule, config),
                                         comparison->stopped_s, &run, &schedule->failure);
        if (paused_since(mark)) {
            schedule->spent_s = spent_s;
            return pause_recover(schedule, error);
        }
        if (ran) {
            round->runs[config] = g_memdup2(&run, sizeof run);
            schedule->spent_s += run.elapsed_s;
        } else {
            round->failed[config] = true;
            if (!failure_keep(schedule, &comparison->outcomes[config].failure, error))
                return false;
        }
    }
    return comparison->outcomes[0].failure ||
           history_add_round(schedule->history, g_steal_pointer(&round), error);
}

static bool rounds_run(Schedule *schedule, GError **error)
{
    for (guint config = 0; config < schedule->history->config_count; config++)
        schedule->spent_s += config_elapsed_s(schedule->history, config);
    while (!schedule->comparison->outcomes[0].failure) {
        guint members[CONFIGS_MAX];
        guint count = round_members(schedule, members);
        if (count == 1 || !round_is_due(schedule, members, count))
            break;
        if (!round_run(schedule, members, count, error))
            return false;
    }
    return true;
}

/* The next observation for an explanation, or NULL if the program failed under it. */
static bool explanation_observe(Schedule *schedule, guint config, guint index,
                                const Observation **found, GError **error)
{
    g_autofree char *failure = NULL;
    if (!observation_get(schedule, config, index, schedule->comparison->stopped_s, found, &failure,
                         error))
        return false;
    if (failure)
        doubts_add(schedule->comparison->doubts, "not-observed", "%s could not be observed: %s",
                   config_at(schedule, config)->name, failure);
    return true;
}

static bool observation_is_afforded(const Schedule *schedule)
{
    return schedule->spent_s + schedule->probe->elapsed_s <= schedule->options->budget_s;
}

/* The configuration with the largest difference that has not been tried, or 0. */
static guint largest_difference(const Comparison *comparison, const bool *tried)
{
    guint largest = 0;
    double size = 0;
    for (guint config = 1; config < comparison->outcome_count; config++) {
        const Figure *figure = &comparison->outcomes[config].figures[comparison->headline];
        bool differs = figure->verdict == RATIO_FASTER || figure->verdict == RATIO_SLOWER;
        if (differs && !tried[config] && fabs(log(figure->ratio.ratio)) > size) {
            size = fabs(log(figure->ratio.ratio));
            largest = config;
        }
    }
    return largest;
}

/* The first is explained even past the budget, by one run. */
static bool differences_explain(Schedule *schedule, GError **error)
{
    Comparison *comparison = schedule->comparison;
    bool tried[CONFIGS_MAX] = {false};
    for (guint config = largest_difference(comparison, tried); config;
         config = observation_is_afforded(schedule) ? largest_difference(comparison, tried) : 0) {
        tried[config] = true;
        const Observation *observation = NULL;
        if (!explanation_observe(schedule, config, 0, &observation, error))
            return false;
        /* Samples measure CPU time, which for a whole run need not follow the wall time. */
        ConfigOutcome *outcome = &comparison->outcomes[config];
        FigureKind scale = comparison->headline == FIGURE_WALL ? FIGURE_CPU : FIGURE_METRIC;
        if (observation && observation->samples && outcome->figures[scale].pairs)
            outcome->changes =
                explain_changes(schedule->probe, observation, outcome->figures[scale].ratio.ratio);
    }
    return true;
}

static bool modes_explain(Schedule *schedule, guint config, GError **error)
{
    ConfigOutcome *outcome = &schedule->comparison->outcomes[config];
    const GPtrArray *known = schedule->history->observations[config];
    /* The probe, and a difference's observation, are paid for already. */
    for (guint index = config == 0 || outcome->changes;
         index < MOST_MODE_OBSERVATIONS && observation_is_afforded(schedule); index++) {
        const Observation *observation = NULL;
        if (!explanation_observe(schedule, config, index, &observation, error))
            return false;
        if (!observation)
            break;
        if (index + 1 == known->len && (outcome->mode_cause = explain_modes(known, outcome->modes)))
            break;
    }
    return true;
}

static bool explanations_add(Schedule *schedule, GError **error)
{
    Comparison *comparison = schedule->comparison;
    if (schedule->probe->samples == 0)
        return true;
    const ObservedMethod *waiting = explain_unoptimised(schedule->probe);
    if (waiting && comparison->headline == FIGURE_METRIC)
        doubts_add(comparison->doubts, "not-warm",
                   "%s was still in %s when an observed run of the baseline ended, so the runs "
                   "may be too short to show a steady state.",
                   waiting->name, tier_name(waiting->tier));
    if (!differences_explain(schedule, error))
        return false;
    for (guint config = 0; config < comparison->outcome_count; config++)
        if (comparison->outcomes[config].modes.found && !modes_explain(schedule, config, error))
            return false;
    return true;
}

/* `*known` stays NULL, with a doubt, if the runtime cannot be read. */
static bool settings_check(Schedule *schedule, KnownSettings **known, GError **error)
{
    const char *path = schedule->probe->runtime_path;
    *known = path ? known_settings_load(path, NULL) : NULL;
    if (!*known)
        doubts_add(schedule->comparison->doubts, "settings-unchecked",
                   "The runtime was not identified, so the settings' names were not checked. "
                   "It silently ignores those that it does not know.");
    for (guint config = 0; config < schedule->history->config_count; config++) {
        if (*known && !known_settings_check(*known, config_at(schedule, config), error))
            return false;
        config_add_doubts(config_at(schedule, config), schedule->comparison->doubts);
    }
    return true;
}

/* Only an observation shows which files a run uses. If it fails, so will the rounds. */
static bool inputs_learn(Schedule *schedule, GError **error)
{
    Runner *runner = schedule->runner;
    for (guint config = 1; runner->may_read_more && config < schedule->history->config_count;
         config++) {
        const Observation *unused;
        g_autofree char *failure = NULL;
        if ((runner->may_read_more(runner, config_at(schedule, config)) ||
             runner->may_read_more(runner, config_at(schedule, 0))) &&
            !observation_get(schedule, config, 0, schedule->comparison->stopped_s, &unused,
                             &failure, error))
            return false;
    }
    return true;
}

bool compare_measure(Comparison *comparison, Runner *runner, History *history,
                     const CompareOptions *options, GError **error)
{
    Schedule schedule = {comparison, runner, history, options, options_alpha(options)};
    if (!probe_run(&schedule, error))
        return false;
    if (comparison->outcomes[0].failure)
        return true;
    g_autoptr(KnownSettings) known = NULL;
    if (!settings_check(&schedule, &known, error) || !inputs_learn(&schedule, error) ||
        !rounds_run(&schedule, error))
        return false;
    if (comparison->outcomes[0].failure)
        return true;

    judge_comparison(comparison, history, schedule.alpha);
    if (comparison->winner && comparison->winner->config->settings[0])
        comparison->advice = advice_new(comparison->winner->config, known);
    return explanations_add(&schedule, error);
}

bool compare_time(Comparison *comparison, Runner *runner, History *history,
                  const CompareOptions *options, GError **error)
{
    Schedule schedule = {comparison, runner, history, options, options_alpha(options)};
    if (!rounds_run(&schedule, error))
        return false;
    if (!comparison->outcomes[0].failure)
        judge_comparison(comparison, history, schedule.alpha);
    return true;
}

double compare_seconds_to_decide(const Comparison *comparison, const History *history,
                                 const CompareOptions *options, guint config)
{
    Estimate now = judge_effect(history, config, comparison->headline);
    double count = (double)now.count;
    double round_s = (config_elapsed_s(history, 0) + config_elapsed_s(history, config)) / count;
    /* A spread of two or three values says too little to go by. */
    if (now.count < JUDGE_LEAST_ROUNDS / 2)
        return JUDGE_LEAST_ROUNDS * round_s;
    for (size_t rounds = now.count + 1; rounds <= MOST_ROUNDS; rounds++) {
        double growth = (double)rounds / count;
        Estimate then = {now.value, now.error / sqrt(growth), (now.freedom + 1) * growth - 1,
                         rounds, (size_t)((double)now.agreeing * growth)};
        if (effect_is_decided(then, options) ||
            estimate_margin_anytime(then, options_alpha(options)) <= RATIO_SAME_WITHIN / 2)
            return (double)rounds * round_s;
    }
    return INFINITY;
}
