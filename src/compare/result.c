#include "compare/result.h"

#include <math.h>

static void outcome_init(ConfigOutcome *outcome, const Config *config)
{
    *outcome = (ConfigOutcome){.config = config, .break_even_s = NAN};
    for (int figure = 0; figure < FIGURES_MAX; figure++)
        outcome->figures[figure] = (Figure){.values = g_array_new(false, false, sizeof(double)),
                                            .median = NAN,
                                            .ratio = {NAN, NAN, NAN}};
    for (int point = 0; point < CURVE_POINTS; point++)
        outcome->curve[point] = NAN;
}

static void outcome_clear(ConfigOutcome *outcome)
{
    for (int figure = 0; figure < FIGURES_MAX; figure++)
        g_array_unref(outcome->figures[figure].values);
    g_clear_pointer(&outcome->changes, g_array_unref);
    g_free(outcome->failure);
    g_free(outcome->mode_cause);
}

Comparison *comparison_new(const char *benchmark, const GPtrArray *configs)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .benchmark = g_strdup(benchmark),
        .unit = "",
        .figure_count = FIGURE_FIRST_COUNTER,
        .outcomes = g_new(ConfigOutcome, configs->len),
        .outcome_count = configs->len,
        .doubts = doubts_new(),
    };
    for (guint i = 0; i < configs->len; i++)
        outcome_init(&comparison->outcomes[i], configs->pdata[i]);
    return comparison;
}

void comparison_free(Comparison *comparison)
{
    if (!comparison)
        return;
    for (guint i = 0; i < comparison->outcome_count; i++)
        outcome_clear(&comparison->outcomes[i]);
    g_free(comparison->outcomes);
    g_free(comparison->benchmark);
    g_free(comparison->metric);
    g_strfreev(comparison->counters);
    advice_free(comparison->advice);
    doubts_free(comparison->doubts);
    g_free(comparison);
}

double comparison_metric_value(const Comparison *comparison, double cost)
{
    return comparison->higher_is_better ? 1 / cost : cost;
}

const ConfigOutcome *comparison_failed(const Comparison *comparison)
{
    for (guint i = 0; i < comparison->outcome_count; i++)
        if (comparison->outcomes[i].failure)
            return &comparison->outcomes[i];
    return NULL;
}
