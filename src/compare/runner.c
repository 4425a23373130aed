#include "compare/runner.h"

#include <math.h>

RunSummary run_summary_empty(void)
{
    RunSummary run = {.lag_s = NAN};
    for (int figure = 0; figure < FIGURES_MAX; figure++)
        run.figures[figure] = NAN;
    for (int point = 0; point < CURVE_POINTS; point++)
        run.curve[point] = NAN;
    for (int milestone = 0; milestone < MILESTONES; milestone++)
        run.milestones[milestone] = NAN;
    return run;
}

static void observed_method_clear(void *data)
{
    ObservedMethod *method = data;
    g_free(method->id);
    g_free(method->name);
}

Observation *observation_new(void)
{
    Observation *observation = g_new0(Observation, 1);
    observation->methods = g_array_new(false, false, sizeof(ObservedMethod));
    g_array_set_clear_func(observation->methods, observed_method_clear);
    return observation;
}

void observation_free(Observation *observation)
{
    if (!observation)
        return;
    g_free(observation->runtime_path);
    g_array_unref(observation->methods);
    g_free(observation);
}

const ObservedMethod *observation_method(const Observation *observation, const char *id)
{
    for (guint i = 0; i < observation->methods->len; i++)
        if (g_str_equal(g_array_index(observation->methods, ObservedMethod, i).id, id))
            return &g_array_index(observation->methods, ObservedMethod, i);
    return NULL;
}
