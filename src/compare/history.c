/* Each round and each observation is one JSON document in the store's cache of runs. A missing
 * number or run is null, and a failed run is false. The format's version is part of the key, so no
 * version ever reads another's documents. */
#include "compare/history.h"

#include "host/error.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LEDGER_FORMAT "compare-2:"

History *history_new(guint config_count)
{
    History *history = g_new0(History, 1);
    history->config_count = config_count;
    history->rounds = g_ptr_array_new_with_free_func((GDestroyNotify)round_free);
    for (guint config = 0; config < config_count; config++)
        history->observations[config] =
            g_ptr_array_new_with_free_func((GDestroyNotify)observation_free);
    return history;
}

void round_free(Round *round)
{
    for (guint config = 0; round && config < CONFIGS_MAX; config++)
        g_free(round->runs[config]);
    g_free(round);
}

void history_free(History *history)
{
    if (!history)
        return;
    if (history->store)
        store_release(history->store, history->key);
    g_ptr_array_unref(history->rounds);
    for (guint config = 0; config < history->config_count; config++)
        g_ptr_array_unref(history->observations[config]);
    g_free(history->key);
    g_free(history->inputs_key);
    g_free(history->change);
    g_free(history->machine);
    g_free(history);
}

const RunSummary *history_run(const History *history, guint round, guint config)
{
    return ((const Round *)history->rounds->pdata[round])->runs[config];
}

guint history_runs(const History *history, guint config)
{
    guint count = 0;
    for (guint round = 0; round < history->rounds->len; round++)
        count += history_run(history, round, config) != NULL;
    return count;
}

GArray *history_figures(const History *history, guint config, FigureKind figure)
{
    GArray *values = g_array_new(false, false, sizeof(double));
    for (guint round = 0; round < history->rounds->len; round++) {
        const RunSummary *run = history_run(history, round, config);
        if (run && !isnan(run->figures[figure]))
            g_array_append_val(values, run->figures[figure]);
    }
    return values;
}

static json_t *number_encode(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static double number_decode(const json_t *number, double missing)
{
    return json_is_number(number) ? json_number_value(number) : missing;
}

static json_t *numbers_encode(const double *numbers, size_t count)
{
    while (count > 0 && isnan(numbers[count - 1]))
        count--;
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, number_encode(numbers[i]));
    return array;
}

static void numbers_decode(const json_t *array, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        numbers[i] = number_decode(json_array_get(array, i), NAN);
}

static json_t *run_encode(const RunSummary *run)
{
    if (!run)
        return json_null();
    return json_pack("{sf so so sb so}", "elapsed_s", run->elapsed_s, "figures",
                     numbers_encode(run->figures, FIGURES_MAX), "lag_s", number_encode(run->lag_s),
                     "unsettled", run->unsettled, "curve",
                     numbers_encode(run->curve, CURVE_POINTS));
}

static RunSummary *run_decode(json_t *object)
{
    RunSummary run = {0};
    json_t *figures = NULL, *lag = NULL, *curve = NULL;
    int unsettled = 0;
    if (json_unpack(object, "{sF so so sb so}", "elapsed_s", &run.elapsed_s, "figures", &figures,
                    "lag_s", &lag, "unsettled", &unsettled, "curve", &curve) != 0)
        return NULL;
    numbers_decode(figures, run.figures, FIGURES_MAX);
    numbers_decode(curve, run.curve, CURVE_POINTS);
    run.lag_s = number_decode(lag, NAN);
    run.unsettled = unsettled;
    return g_memdup2(&run, sizeof run);
}

static json_t *observation_encode(guint config, const Observation *observation)
{
    json_t *methods = json_array();
    for (guint i = 0; i < observation->methods->len; i++) {
        const ObservedMethod *method = &g_array_index(observation->methods, ObservedMethod, i);
        json_array_append_new(methods,
                              json_pack("[s s f i o b]", method->id, method->name, method->share,
                                        (int)method->tier, number_encode(method->optimised_s),
                                        method->inlined));
    }
    /* A path need not be UTF-8. */
    g_autofree char *runtime =
        observation->runtime_path ? g_strescape(observation->runtime_path, NULL) : NULL;
    return json_pack("{si sf so sf sI ss? so}", "observed", (int)config, "elapsed_s",
                     observation->elapsed_s, "cost", number_encode(observation->cost), "stopped_s",
                     observation->stopped_s, "samples", (json_int_t)observation->samples, "runtime",
                     runtime, "methods", methods);
}

static bool method_decode(json_t *array, GArray *methods)
{
    const char *id = NULL, *name = NULL;
    double share = 0;
    int tier = 0, inlined = 0;
    json_t *optimised = NULL;
    if (json_unpack(array, "[s s F i o b]", &id, &name, &share, &tier, &optimised, &inlined) != 0 ||
        tier < 0 || tier >= TIER_COUNT)
        return false;
    ObservedMethod method = {
        g_strdup(id), g_strdup(name), share, (Tier)tier, number_decode(optimised, INFINITY),
        inlined};
    g_array_append_val(methods, method);
    return true;
}

static bool history_read_observation(History *history, json_t *object)
{
    g_autoptr(Observation) observation = observation_new();
    json_t *cost = NULL, *runtime = NULL, *methods = NULL;
    json_int_t samples = 0;
    int config = 0;
    if (json_unpack(object, "{si sF so sF sI so so}", "observed", &config, "elapsed_s",
                    &observation->elapsed_s, "cost", &cost, "stopped_s", &observation->stopped_s,
                    "samples", &samples, "runtime", &runtime, "methods", &methods) != 0 ||
        config < 0 || (guint)config >= history->config_count || samples < 0)
        return false;
    for (size_t i = 0; i < json_array_size(methods); i++)
        if (!method_decode(json_array_get(methods, i), observation->methods))
            return false;
    observation->cost = number_decode(cost, NAN);
    observation->samples = (guint64)samples;
    if (json_is_string(runtime) && !g_str_has_suffix(json_string_value(runtime), "\\"))
        observation->runtime_path = g_strcompress(json_string_value(runtime));
    g_ptr_array_add(history->observations[config], g_steal_pointer(&observation));
    return true;
}

static bool history_read_round(History *history, const json_t *runs)
{
    g_autoptr(Round) round = g_new0(Round, 1);
    for (guint config = 0; config < history->config_count; config++) {
        round->runs[config] = run_decode(json_array_get(runs, config));
        round->failed[config] = json_is_false(json_array_get(runs, config));
    }
    if (!round->runs[0] || json_array_size(runs) != history->config_count)
        return false;
    g_ptr_array_add(history->rounds, g_steal_pointer(&round));
    return true;
}

bool history_read(History *history, const char *document, size_t size)
{
    json_t *object = json_loadb(document, size, 0, NULL);
    const json_t *runs = json_object_get(object, "round");
    bool taken = runs ? history_read_round(history, runs)
                      : object && history_read_observation(history, object);
    json_decref(object);
    return taken;
}

/* After a merge there is a document from each store, and the runs count only if all hold. */
static bool history_check_inputs(History *history, GError **error)
{
    g_autoptr(GPtrArray) documents =
        store_runs_load(history->store, history->inputs_key, history->machine, error);
    if (!documents)
        return false;
    g_ptr_array_add(documents, NULL);
    history->change = inputs_restore(history->inputs, (const char *const *)documents->pdata);
    return true;
}

bool history_save_inputs(History *history, GError **error)
{
    g_autofree char *document = history->inputs ? inputs_save(history->inputs) : NULL;
    return !document || store_runs_replace(history->store, history->inputs_key, history->machine,
                                           document, error);
}

bool history_attach(History *history, Store *store, const char *key, const char *machine,
                    Inputs *inputs, bool fresh, GError **error)
{
    history->key = g_strconcat(LEDGER_FORMAT, key, NULL);
    history->inputs_key = g_strconcat("inputs:", history->key, NULL);
    history->machine = g_strdup(machine);
    if (!store_claim(store, history->key))
        return error_set(error, JITSCOPE_ERROR_FAILED,
                         "another jitscope is making this comparison in %s; wait for it to finish",
                         store_folder(store));
    history->store = store;
    history->inputs = inputs;
    if (inputs && !fresh && !history_check_inputs(history, error))
        return false;
    if ((fresh || history->change) &&
        !store_runs_replace(store, history->key, machine, NULL, error))
        return false;
    g_autoptr(GPtrArray) documents = store_runs_load(store, history->key, machine, error);
    for (guint i = 0; documents && i < documents->len; i++)
        if (!history_read(history, documents->pdata[i], strlen(documents->pdata[i])))
            return error_set(error, JITSCOPE_ERROR_DAMAGED,
                             "a run of this comparison in %s is damaged; --fresh measures it anew",
                             store_folder(store));
    return documents != NULL;
}

/* Takes over the document. */
static bool history_write(History *history, json_t *document, GError **error)
{
    char *text = json_dumps(document, JSON_COMPACT);
    bool written = history_save_inputs(history, error) &&
                   store_runs_append(history->store, history->key, history->machine, text, error);
    free(text);
    json_decref(document);
    return written;
}

bool history_add_round(History *history, Round *round, GError **error)
{
    g_ptr_array_add(history->rounds, round);
    if (!history->store)
        return true;
    json_t *runs = json_array();
    for (guint config = 0; config < history->config_count; config++)
        json_array_append_new(runs, round->failed[config] ? json_false()
                                                          : run_encode(round->runs[config]));
    return history_write(history, json_pack("{so}", "round", runs), error);
}

bool history_add_observation(History *history, guint config, Observation *observation,
                             GError **error)
{
    g_ptr_array_add(history->observations[config], observation);
    return !history->store ||
           history_write(history, observation_encode(config, observation), error);
}
