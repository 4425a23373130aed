/* The document of `compare --json`, which docs/commands/compare.md describes. `configs` is flat,
 * with one entry for each benchmark and configuration; `benchmarks` holds what a benchmark's
 * entries share. */
#include "report/compare/compare.h"

#include "compare/warmup.h"
#include "report/compare/words.h"

#include <math.h>

static const char *const figure_keys[] = {
    [FIGURE_METRIC] = "metric",     [FIGURE_WALL] = "wall_s",
    [FIGURE_CPU] = "cpu_s",         [FIGURE_MEMORY] = "peak_memory_bytes",
    [FIGURE_STARTUP] = "startup_s", [FIGURE_SETTLE] = "steady_after_s",
};

static json_t *json_take_text(char *text)
{
    json_t *value = json_text(text);
    g_free(text);
    return value;
}

static void verdict_add(json_t *object, const Comparison *comparison, const ConfigOutcome *outcome,
                        FigureKind kind)
{
    const Figure *figure = &outcome->figures[kind];
    json_object_set_new(object, "median", json_figure(figure->median));
    json_object_set_new(object, "ratio", json_figure(figure->ratio.ratio));
    json_object_set_new(object, "ratio_low", json_figure(figure->ratio.low));
    json_object_set_new(object, "ratio_high", json_figure(figure->ratio.high));
    json_object_set_new(object, "verdict", json_text(words_verdict(comparison, outcome, kind)));
}

/* The figures from `first` up to `end` that were measured. */
static json_t *figures_json(const Comparison *comparison, const ConfigOutcome *outcome, guint first,
                            guint end)
{
    json_t *figures = json_object();
    for (guint kind = first; kind < end; kind++) {
        const GArray *values = outcome->figures[kind].values;
        if (values->len == 0)
            continue;
        json_t *figure = json_object(), *list = json_array();
        for (guint i = 0; i < values->len; i++)
            json_array_append_new(list, json_figure(g_array_index(values, double, i)));
        verdict_add(figure, comparison, outcome, kind);
        json_object_set_new(figure, "values", list);
        json_object_set_new(figures,
                            kind < FIGURE_FIRST_COUNTER ? figure_keys[kind]
                                                        : words_figure_title(comparison, kind),
                            figure);
    }
    return figures;
}

static json_t *settings_json(const Config *config)
{
    json_t *settings = json_object();
    for (char **setting = config->settings; *setting; setting++) {
        g_autofree char *key = setting_key(*setting);
        json_object_set_new(settings, key, json_text(setting_value(*setting)));
    }
    return settings;
}

static json_t *curve_json(const ConfigOutcome *outcome)
{
    json_t *points = json_array();
    for (int point = 0; point < CURVE_POINTS; point++)
        if (!isnan(outcome->curve[point]))
            json_array_append_new(points, json_pack("{sf so}", "time_s", curve_time_s(point),
                                                    "value", json_figure(outcome->curve[point])));
    return points;
}

static json_t *modes_json(const Comparison *comparison, const ConfigOutcome *outcome)
{
    Modes modes = outcome->modes;
    if (!modes.found)
        return json_null();
    return json_pack("{so so sf so}",                                                      //
                     "quick", json_figure(comparison_metric_value(comparison, modes.low)), //
                     "slow", json_figure(comparison_metric_value(comparison, modes.high)), //
                     "slow_share", modes.high_share,                                       //
                     "cause", json_text(outcome->mode_cause));
}

static json_t *changes_json(const ConfigOutcome *outcome)
{
    if (!outcome->changes)
        return json_null();
    json_t *changes = json_array();
    for (guint i = 0; i < outcome->changes->len; i++) {
        const MethodChange *change = &g_array_index(outcome->changes, MethodChange, i);
        json_array_append_new(changes, json_pack("{so so so so}",                       //
                                                 "name", json_text(change->name),       //
                                                 "before", json_figure(change->before), //
                                                 "after", json_figure(change->after),   //
                                                 "note", json_take_text(words_change(change))));
    }
    return changes;
}

static json_t *outcome_json(const Comparison *comparison, const ConfigOutcome *outcome)
{
    json_t *object = json_pack("{so so si}", "name", json_text(outcome->config->name), "benchmark",
                               json_text(comparison->benchmark), "runs", (int)outcome->runs);
    verdict_add(object, comparison, outcome, comparison->headline);
    json_object_set_new(object, "error", json_text(outcome->failure));
    json_object_set_new(object, "settings", settings_json(outcome->config));
    json_object_set_new(object, "figures",
                        figures_json(comparison, outcome, 0, FIGURE_FIRST_COUNTER));
    json_object_set_new(
        object, "counters",
        figures_json(comparison, outcome, FIGURE_FIRST_COUNTER, comparison->figure_count));
    json_object_set_new(object, "warmup", curve_json(outcome));
    json_object_set_new(object, "break_even_s", json_figure(outcome->break_even_s));
    json_object_set_new(object, "modes", modes_json(comparison, outcome));
    json_object_set_new(object, "methods", changes_json(outcome));
    return object;
}

static json_t *advice_json(const Advice *advice)
{
    if (!advice)
        return json_null();
    return json_pack("{so so so so}",                                    //
                     "csproj", json_texts(advice->csproj),               //
                     "runtimeconfig", json_texts(advice->runtimeconfig), //
                     "variables", json_texts(advice->variables),         //
                     "note", json_text(advice->csproj->len ? ADVICE_PLACE : NULL));
}

static json_t *benchmark_json(const Comparison *comparison, const Doubts *doubts)
{
    const ConfigOutcome *winner = comparison->winner;
    json_t *json = json_pack("{so ss so ss so sb so so so}",                                    //
                             "name", json_text(comparison->benchmark),                          //
                             "status", comparison->outcomes[0].failure ? "failed" : "compared", //
                             "conclusion", json_take_text(words_conclusion(comparison)),        //
                             "headline", figure_keys[comparison->headline],                     //
                             "unit", json_text(comparison->unit),                               //
                             "higher_is_better", comparison->higher_is_better,                  //
                             "stopped_s",
                             json_figure(comparison->stopped_s ? comparison->stopped_s : NAN), //
                             "winner", json_text(winner ? winner->config->name : NULL),        //
                             "recommendation", advice_json(comparison->advice));
    json_object_set_new(json, "manner", json_take_text(words_method(comparison)));
    json_object_set_new(json, "metric", json_text(comparison->metric));
    return json_set_doubts(json, "doubt", doubts);
}

json_t *comparisons_json(const GPtrArray *comparisons)
{
    json_t *configs = json_array(), *benchmarks = json_array();
    g_autoptr(Doubts) all_doubts = doubts_new();
    json_int_t runs_made = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const Comparison *comparison = comparisons->pdata[i];
        g_autoptr(Doubts) doubts = words_doubts(comparison);
        json_array_append_new(benchmarks, benchmark_json(comparison, doubts));
        for (guint config = 0; config < comparison->outcome_count; config++)
            json_array_append_new(configs, outcome_json(comparison, &comparison->outcomes[config]));
        for (guint doubt = 0; doubt < doubts->len; doubt++)
            doubts_add(all_doubts, doubts->items[doubt].code, "%s%s%s",
                       comparisons->len > 1 ? comparison->benchmark : "",
                       comparisons->len > 1 ? ": " : "", doubts->items[doubt].text);
        runs_made += comparison->runs_made;
    }
    json_t *document = json_document_new();
    json_object_set_new(document, "conclusion",
                        json_take_text(words_overall_conclusion(comparisons)));
    json_set_doubts(document, "doubt", all_doubts);
    json_object_set_new(document, "runs_made", json_integer(runs_made));
    json_object_set_new(document, "configs", configs);
    json_object_set_new(document, "benchmarks", benchmarks);
    return document;
}
