/* Every interval is the anytime one, since the data decided when the runs stopped. */
#include "compare/judge.h"

#include "compare/warmup.h"
#include "stats/sample.h"

#include <math.h>

/* The medians' ratio may be this far from the verdict's before that needs a word. */
static const double UNEQUAL_WORK = 1.25;

static const double *numbers(const GArray *array)
{
    return (const double *)(void *)array->data;
}

static double array_median(const GArray *array)
{
    return sample_median(numbers(array), array->len);
}

static Estimate effect_estimate(const History *history, guint config, FigureKind figure,
                                bool equal_work)
{
    guint rounds = history->rounds->len;
    g_autofree double *variant = g_new(double, rounds), *baseline = g_new(double, rounds);
    for (guint round = 0; round < rounds; round++) {
        const RunSummary *run = history_run(history, round, config);
        variant[round] = run ? run->figures[figure] : NAN;
        baseline[round] = history_run(history, round, 0)->figures[figure];
        if (run && equal_work)
            warmup_equal_work(run, history_run(history, round, 0), &variant[round],
                              &baseline[round]);
    }
    return estimate_paired(variant, baseline, rounds);
}

Estimate judge_effect(const History *history, guint config, FigureKind figure)
{
    return effect_estimate(history, config, figure, figure == FIGURE_METRIC);
}

static void figure_fill(Comparison *comparison, const History *history, guint config,
                        FigureKind kind, double alpha)
{
    ConfigOutcome *outcome = &comparison->outcomes[config];
    Figure *figure = &outcome->figures[kind];
    g_autoptr(GArray) costs = history_figures(history, config, kind);
    for (guint i = 0; i < costs->len; i++) {
        double cost = numbers(costs)[i];
        double value = kind == FIGURE_METRIC ? comparison_metric_value(comparison, cost) : cost;
        g_array_append_val(figure->values, value);
    }
    figure->median = array_median(figure->values);
    if (config == 0) {
        if (costs->len > 0)
            figure->ratio = (Ratio){1, 1, 1};
        return;
    }
    Estimate effect = judge_effect(history, config, kind);
    figure->pairs = (guint)effect.count;
    if (effect.count > 0) {
        figure->ratio = estimate_ratio_anytime(effect, alpha);
        /* Runs that fail, or that are stopped before they have a wall time, are not a random part
         * of them, so those that remain prove nothing. */
        if (!outcome->failure && effect.count == outcome->runs)
            figure->verdict = ratio_verdict(figure->ratio);
    }
}

/* A point that few of the runs reached would show only the quickest starters. */
static void curve_fill(Comparison *comparison, const History *history, guint config)
{
    ConfigOutcome *outcome = &comparison->outcomes[config];
    g_autofree double *costs = g_new(double, history->rounds->len);
    for (int point = 0; point < CURVE_POINTS; point++) {
        guint count = 0;
        for (guint round = 0; round < history->rounds->len; round++) {
            const RunSummary *run = history_run(history, round, config);
            if (run && !isnan(run->curve[point]))
                costs[count++] = run->curve[point];
        }
        if (2 * count >= outcome->runs)
            outcome->curve[point] =
                comparison_metric_value(comparison, sample_median(costs, count));
    }
}

/* Only when both halves of the disagreement are proved: the steady states differ one way, and the
 * start-up or warm-up the other, as do the lags that they add up to. */
static double break_even_find(const ConfigOutcome *outcome, const History *history, guint config,
                              double alpha)
{
    const Figure *steady = &outcome->figures[FIGURE_METRIC];
    if (steady->verdict != RATIO_FASTER && steady->verdict != RATIO_SLOWER)
        return NAN;
    RatioVerdict opposite = steady->verdict == RATIO_FASTER ? RATIO_SLOWER : RATIO_FASTER;
    RatioVerdict startup = outcome->figures[FIGURE_STARTUP].verdict;
    if (startup == RATIO_UNCLEAR ||
        (startup != opposite && outcome->figures[FIGURE_SETTLE].verdict != opposite))
        return NAN;
    guint rounds = history->rounds->len;
    g_autofree double *extra = g_new(double, rounds), *baseline = g_new(double, rounds);
    for (guint round = 0; round < rounds; round++) {
        const RunSummary *run = history_run(history, round, config);
        baseline[round] = history_run(history, round, 0)->lag_s;
        extra[round] = run ? run->lag_s - baseline[round] : NAN;
    }
    Estimate difference = estimate_centre(extra, rounds);
    if (fabs(difference.value) <= estimate_margin_anytime(difference, alpha))
        return NAN;
    double lag = estimate_centre(baseline, rounds).value;
    double length = break_even_s(lag, 1, lag + difference.value, steady->ratio.ratio);
    return length > 0 ? length : NAN;
}

static void outcome_fill(Comparison *comparison, const History *history, guint config, double alpha)
{
    ConfigOutcome *outcome = &comparison->outcomes[config];
    outcome->runs = history_runs(history, config);
    for (guint kind = 0; kind < comparison->figure_count; kind++)
        figure_fill(comparison, history, config, kind, alpha);
    curve_fill(comparison, history, config);
    outcome->break_even_s = break_even_find(outcome, history, config, alpha);
    g_autoptr(GArray) costs = history_figures(history, config, comparison->headline);
    outcome->modes = modes_find(numbers(costs), costs->len);
}

static void winner_choose(Comparison *comparison)
{
    double best = INFINITY;
    bool all_slower = true;
    for (guint config = 1; config < comparison->outcome_count; config++) {
        const Figure *figure = comparison_headline(comparison, &comparison->outcomes[config]);
        all_slower &= figure->verdict == RATIO_SLOWER;
        if (figure->verdict == RATIO_FASTER && figure->ratio.ratio < best) {
            best = figure->ratio.ratio;
            comparison->winner = &comparison->outcomes[config];
        }
    }
    if (all_slower)
        comparison->winner = &comparison->outcomes[0];
}

static void name_append(GString *names, const ConfigOutcome *outcome)
{
    g_string_append_printf(names, "%s%s", names->len ? ", " : "", outcome->config->name);
}

static void doubt_rivals(Comparison *comparison)
{
    const ConfigOutcome *winner = comparison->winner;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint config = 1; winner && config < comparison->outcome_count; config++) {
        const ConfigOutcome *rival = &comparison->outcomes[config];
        const Figure *figure = comparison_headline(comparison, rival);
        if (rival != winner && figure->verdict == RATIO_FASTER &&
            figure->ratio.low <= comparison_headline(comparison, winner)->ratio.high)
            name_append(names, rival);
    }
    if (names->len)
        doubts_add(comparison->doubts, "close-rival",
                   "%s may be as fast as %s. To tell, compare them with one as the baseline.",
                   names->str, winner->config->name);
}

static void doubt_too_few(Comparison *comparison)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint config = 1; config < comparison->outcome_count; config++) {
        const ConfigOutcome *outcome = &comparison->outcomes[config];
        if (!outcome->failure && outcome->runs < JUDGE_LEAST_ROUNDS &&
            comparison_headline(comparison, outcome)->verdict == RATIO_UNCLEAR)
            name_append(names, outcome);
    }
    if (names->len)
        doubts_add(comparison->doubts, "few-runs",
                   "Too few runs to judge %s. A larger --budget goes on from here.", names->str);
}

static void doubt_unsettled(Comparison *comparison, const History *history)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint config = 0; config < comparison->outcome_count; config++) {
        guint unsettled = 0;
        for (guint round = 0; round < history->rounds->len; round++) {
            const RunSummary *run = history_run(history, round, config);
            unsettled += run && run->unsettled;
        }
        if (2 * unsettled > comparison->outcomes[config].runs)
            name_append(names, &comparison->outcomes[config]);
    }
    if (names->len)
        doubts_add(comparison->doubts, "not-warm",
                   "The metric was still changing at the end of most runs of %s, so this is "
                   "not a steady state. Make the runs longer.",
                   names->str);
}

static void doubt_unequal_work(Comparison *comparison, const History *history)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint config = 1; config < comparison->outcome_count; config++)
        if (fabs(effect_estimate(history, config, FIGURE_METRIC, true).value -
                 effect_estimate(history, config, FIGURE_METRIC, false).value) > log(UNEQUAL_WORK))
            name_append(names, &comparison->outcomes[config]);
    if (names->len)
        doubts_add(comparison->doubts, "unequal-work",
                   "The metric changes as the program goes on, and runs of %s got to other lines "
                   "than the baseline's. The ratios compare the same lines; the medians do not.",
                   names->str);
}

static void doubt_earlier_failures(Comparison *comparison, const History *history)
{
    for (guint config = 1; config < comparison->outcome_count; config++) {
        const ConfigOutcome *outcome = &comparison->outcomes[config];
        guint failures = 0;
        for (guint round = 0; round < history->rounds->len; round++)
            failures += ((const Round *)history->rounds->pdata[round])->failed[config];
        if (failures > 0 && !outcome->failure)
            doubts_add(comparison->doubts, "earlier-failures",
                       "%s failed in %u of its earlier runs, which its figures leave out. "
                       "--fresh starts again.",
                       outcome->config->name, failures);
    }
}

static void doubt_drift(Comparison *comparison, const History *history)
{
    g_autoptr(GArray) costs = history_figures(history, 0, comparison->headline);
    Drift drift = drift_find(numbers(costs), costs->len);
    if (drift.found)
        doubts_add(comparison->doubts, "drift",
                   "The baseline's cost drifted by %+.0f%% over the comparison. The ratios are "
                   "paired and allow for that; the medians do not.",
                   100 * (drift.ratio - 1));
}

void judge_comparison(Comparison *comparison, const History *history, double alpha)
{
    for (guint config = 0; config < comparison->outcome_count; config++)
        outcome_fill(comparison, history, config, alpha);
    winner_choose(comparison);
    doubt_earlier_failures(comparison, history);
    doubt_too_few(comparison);
    doubt_unsettled(comparison, history);
    doubt_unequal_work(comparison, history);
    doubt_drift(comparison, history);
    doubt_rivals(comparison);
}
