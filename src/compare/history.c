/* Each round and each observation is one JSON document in the store's cache of runs. A missing
 * number or run is null, and a failed run is false. The format's version is part of the key, so no
 * version ever reads another's documents. */
#include "compare/history.h"

#include "host/error.h"
#include "store/fields.h"

#include <math.h>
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

static void run_lay_out(Fields *fields, RunSummary *run)
{
    FIELD(fields, "elapsed_s", run->elapsed_s);
    field_reals(fields, "figures", run->figures, FIGURES_MAX);
    FIELD(fields, "lag_s", run->lag_s);
    FIELD(fields, "unsettled", run->unsettled);
    field_reals(fields, "curve", run->curve, CURVE_POINTS);
    FIELD(fields, "timings", run->timings);
    field_reals(fields, "milestones", run->milestones, MILESTONES);
}

static void round_lay_out(Fields *fields, Round *round, guint config_count)
{
    FieldList list = field_list(fields, "round", config_count);
    fields_require(fields, list.count == config_count);
    while (field_list_next(&list)) {
        RunSummary **run = &round->runs[list.index];
        if (fields->reading && json_is_object(list.item.object))
            *run = g_memdup2(&(RunSummary){.lag_s = NAN}, sizeof **run);
        if (*run)
            run_lay_out(&list.item, *run);
        else if (fields->reading)
            round->failed[list.index] = json_is_false(list.item.object);
        else
            json_array_set_new(list.array, list.index,
                               round->failed[list.index] ? json_false() : json_null());
    }
    fields_require(fields, round->runs[0]);
}

static void observation_lay_out(Fields *fields, guint *config, Observation *observation)
{
    FIELD(fields, "observed", *config);
    FIELD(fields, "elapsed_s", observation->elapsed_s);
    FIELD(fields, "cost", observation->cost);
    FIELD(fields, "metric_scale", observation->metric_scale);
    FIELD(fields, "stopped_s", observation->stopped_s);
    FIELD(fields, "samples", observation->samples);
    /* A path need not be UTF-8. */
    g_autofree char *runtime =
        observation->runtime_path ? g_strescape(observation->runtime_path, NULL) : NULL;
    FIELD(fields, "runtime", runtime);
    if (fields->reading && runtime && !g_str_has_suffix(runtime, "\\"))
        observation->runtime_path = g_strcompress(runtime);
    for (FieldList list = field_list(fields, "methods", observation->methods->len);
         field_list_next(&list);) {
        ObservedMethod *method = fields_element(fields, observation->methods, list.index);
        if (fields->reading)
            method->optimised_s = INFINITY;
        FIELD(&list.item, "id", method->id);
        FIELD(&list.item, "name", method->name);
        FIELD(&list.item, "share", method->share);
        FIELD(&list.item, "tier", method->tier);
        FIELD(&list.item, "optimised_s", method->optimised_s);
        FIELD(&list.item, "inlined", method->inlined);
        fields_require(fields, method->id && method->name && method->tier < TIER_COUNT);
    }
}

bool history_read(History *history, const char *document, size_t size)
{
    g_auto(Fields) fields = fields_reading(document, size);
    if (json_object_get(fields.object, "round")) {
        g_autoptr(Round) round = g_new0(Round, 1);
        round_lay_out(&fields, round, history->config_count);
        if (!fields.failed)
            g_ptr_array_add(history->rounds, g_steal_pointer(&round));
        return !fields.failed;
    }
    g_autoptr(Observation) observation = observation_new();
    guint config = CONFIGS_MAX;
    observation->cost = NAN;
    observation_lay_out(&fields, &config, observation);
    fields_require(&fields, config < history->config_count);
    if (!fields.failed)
        g_ptr_array_add(history->observations[config], g_steal_pointer(&observation));
    return !fields.failed;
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

static bool history_write(History *history, Fields *fields, GError **error)
{
    g_autofree char *text = fields_finish(fields);
    return !history->store ||
           (history_save_inputs(history, error) &&
            store_runs_append(history->store, history->key, history->machine, text, error));
}

bool history_add_round(History *history, Round *round, GError **error)
{
    g_ptr_array_add(history->rounds, round);
    g_auto(Fields) fields = fields_writing();
    if (history->store)
        round_lay_out(&fields, round, history->config_count);
    return history_write(history, &fields, error);
}

bool history_add_observation(History *history, guint config, Observation *observation,
                             GError **error)
{
    g_ptr_array_add(history->observations[config], observation);
    g_auto(Fields) fields = fields_writing();
    observation_lay_out(&fields, &config, observation);
    return history_write(history, &fields, error);
}
