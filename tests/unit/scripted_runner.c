#include "scripted_runner.h"

#include <math.h>

#include "compare/warmup.h"
#include "host/clock.h"
#include "host/error.h"
#include "stats/sample.h"

static bool script_play(ScriptedRunner *scripted, const Config *config, RunSummary *run, bool *late,
                        GError **error)
{
    guint index = 0;
    g_ptr_array_find((GPtrArray *)scripted->configs, config, &index);
    const Behaviour *behaviour = &scripted->behaviours[index];
    if (++scripted->runs == scripted->interrupt_at)
        return error_set(error, JITSCOPE_ERROR_INTERRUPTED, "interrupted");
    if (++scripted->runs_of[index] == behaviour->fails_at)
        return error_set(error, JITSCOPE_ERROR_FAILED, "the program crashed");

    GRand *random = scripted->random;
    bool slow = g_rand_double(random) < behaviour->slow_share;
    double cost = behaviour->cost * (slow ? 1.5 : 1) *
                  exp(scripted->noise * random_normal(random) + scripted->drift * scripted->runs);
    if (g_rand_double(random) < scripted->outliers)
        cost *= g_rand_double_range(random, 1, 3);
    *late = behaviour->slow_is_late ? slow : g_rand_boolean(random);

    g_auto(TimingLog) timings;
    timing_log_init(&timings);
    uint64_t ready_ns =
        NS_PER_SECOND * behaviour->startup_s * exp(scripted->noise * random_normal(random));
    int values = scripted->behaviours[0].warmup_s > 0 ? 100 : 3;
    for (int i = 0; i < values; i++)
        timing_log_add(&timings, 0, ready_ns + 10 * NS_PER_MS * i,
                       behaviour->warmup_s > 0 && 0.01 * i <= behaviour->warmup_s ? 5 * cost
                                                                                  : cost);
    *run = run_summary_empty();
    run->elapsed_s = 1;
    warmup_summarise(&timings, 0, ready_ns, run);
    return true;
}

static bool script_run(Runner *runner, const Config *config, G_GNUC_UNUSED double stop_s,
                       RunSummary *run, GError **error)
{
    bool late = false;
    return script_play((ScriptedRunner *)runner, config, run, &late, error);
}

/* Half of a cost of 1 is in Fixed; the rest, and so every difference, is in Varying. */
static Observation *script_observe(Runner *runner, const Config *config,
                                   G_GNUC_UNUSED double stop_s, GError **error)
{
    RunSummary run;
    bool late = false;
    if (!script_play((ScriptedRunner *)runner, config, &run, &late, error))
        return NULL;
    Observation *observation = observation_new();
    observation->elapsed_s = run.elapsed_s;
    observation->cost = run.figures[FIGURE_METRIC];
    observation->samples = 1000;
    double fixed = fmin(0.5 / observation->cost, 1);
    ObservedMethod methods[] = {
        {g_strdup("1"), g_strdup("Varying|<b>\033"), 1 - fixed, TIER_1, late ? 0.425 : 0.215},
        {g_strdup("2"), g_strdup("Fixed"), fixed, TIER_1, INFINITY},
    };
    g_array_append_vals(observation->methods, methods, G_N_ELEMENTS(methods));
    return observation;
}

ScriptedRunner *scripted_runner_new(const GPtrArray *configs, guint32 seed)
{
    ScriptedRunner *scripted = g_new(ScriptedRunner, 1);
    *scripted = (ScriptedRunner){
        {script_run, script_observe}, g_rand_new_with_seed(seed), configs, .noise = 0.02};
    for (guint i = 0; i < configs->len; i++)
        scripted->behaviours[i] = (Behaviour){.cost = 1, .startup_s = 0.05};
    return scripted;
}

void scripted_runner_free(ScriptedRunner *scripted)
{
    g_rand_free(scripted->random);
    g_free(scripted);
}

GPtrArray *scripted_configs(guint count)
{
    GPtrArray *configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    for (guint i = 0; i < count; i++) {
        g_autofree char *text = g_strdup_printf("%c:%s", 'a' + i, i ? "TieredPGO=0" : "");
        g_ptr_array_add(configs, config_parse(text, NULL));
    }
    return configs;
}

Comparison *scripted_compare(ScriptedRunner *scripted, History *history, double budget_s,
                             GError **error)
{
    g_autoptr(History) own = history ? NULL : history_new(scripted->configs->len);
    g_autoptr(Comparison) comparison = comparison_new("script", scripted->configs);
    CompareOptions options = {scripted->configs, budget_s, .seed = g_rand_int(scripted->random)};
    if (!compare_measure(comparison, &scripted->runner, history ? history : own, &options, error))
        return NULL;
    return g_steal_pointer(&comparison);
}
