#include "explore/storage.h"

#include "store/query.h"

#include <stdlib.h>

static char *doubts_format(const Doubts *doubts)
{
    g_auto(GStrv) lines = doubts_save(doubts);
    return g_strjoinv("\n", lines);
}

static gint64 save_head(Store *store, const Exploration *exploration)
{
    gint64 id = exploration->id;
    if (id == 0) {
        store_exec(store, "INSERT INTO explorations (key, machine, name, goal) VALUES (?, ?, ?, ?)",
                   "tttt", exploration->key, exploration->machine, exploration->name,
                   goal_name(exploration->goal));
        id = store_last_id(store);
    }
    g_autofree char *doubts = doubts_format(exploration->doubts);
    store_exec(
        store,
        "UPDATE explorations SET revision = revision + 1, updated = ?, status = ?, reason = ?, "
        "unit = ?, live = ?, family = ?, budget = ?, spent = ?, trials = ?, doubts = ? WHERE id = "
        "?",
        "ltttiidditl", g_get_real_time(), status_name(exploration->status), exploration->reason,
        exploration->unit, exploration->live, exploration->family, exploration->budget,
        exploration->spent, exploration->trials, doubts, id);
    if (exploration->preparation && !exploration->preparation_saved)
        store_exec(store, "REPLACE INTO preparations VALUES (?, ?)", "lb", id,
                   exploration->preparation);
    if (exploration->inputs && !exploration->inputs_saved)
        store_exec(store, "REPLACE INTO inputs VALUES (?, ?)", "lt", id, exploration->inputs);
    return id;
}

static void save_decision(Store *store, gint64 id, guint method, const Study *study, guint index)
{
    json_t *json = decision_to_json(study_decision(study, index));
    char *document = json_dumps(json, JSON_COMPACT);
    store_exec(store, "INSERT INTO decisions VALUES (?, ?, ?, ?)", "liit", id, method, index,
               document);
    free(document);
    json_decref(json);
}

static void save_experiment(Store *store, gint64 id, guint method, const Study *study, guint index)
{
    const Experiment *experiment = study_experiment(study, index);
    g_autofree char *changes = changes_format(experiment->changes);
    store_exec(store, "REPLACE INTO experiments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               "liittttliid", id, method, index, changes, experiment->variant,
               outcome_name(experiment->outcome), experiment->detail, (gint64)experiment->code_hash,
               experiment->code_size, experiment->num_cse, experiment->perf_score);
    if (experiment->listing)
        store_exec(store, "REPLACE INTO listings VALUES (?, ?, ?, ?)", "lilb", id, method,
                   (gint64)experiment->code_hash, experiment->listing);
}

static void save_study(Store *store, gint64 id, guint method, const Study *study)
{
    const WorkloadMethod *about = study->method;
    g_autofree char *doubts = doubts_format(about->doubts);
    store_exec(store, "REPLACE INTO methods VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", "litttdtit", id,
               method, about->identity, about->name, about->tier, about->share, about->plan_target,
               study->offered, doubts);
    for (guint i = study->saved_decisions; i < study->decisions->len; i++)
        save_decision(store, id, method, study, i);
    for (guint i = 0; i < study->experiments->len; i++)
        if (!study_experiment(study, i)->saved)
            save_experiment(store, id, method, study, i);
    for (guint i = study->saved_slices; i < study->slices->len; i++) {
        const Slice *slice = &g_array_index(study->slices, Slice, i);
        store_exec(store, "INSERT INTO slices VALUES (?, ?, ?, ?, ?, ?)", "liiiid", id, method, i,
                   slice->block, slice->experiment, slice->cost);
    }
}

static void save_confirmation(Store *store, gint64 id, guint index,
                              const Confirmation *confirmation)
{
    g_autoptr(GString) experiments = g_string_new(NULL);
    for (guint i = 0; i < confirmation->experiments->len; i++)
        g_string_append_printf(experiments, i ? " %d" : "%d",
                               confirmation_experiment(confirmation, i));
    store_exec(store, "REPLACE INTO confirmations VALUES (?, ?, ?, ?, ?, ?, ?)", "litttii", id,
               index, experiments->str, confirmation_state_name(confirmation->state),
               confirmation->detail, confirmation->voids, confirmation->planned_look);
    for (guint i = confirmation->saved_pairs; i < confirmation->pairs->len; i++) {
        const Pair *pair = &g_array_index(confirmation->pairs, Pair, i);
        store_exec(store, "INSERT INTO pairs VALUES (?, ?, ?, ?, ?, ?, ?)", "liiddid", id, index, i,
                   pair->default_cost, pair->variant_cost, pair->same_code, pair->seconds);
    }
}

bool exploration_save(Store *store, Exploration *exploration, GError **error)
{
    store_begin(store, STORE_WRITE);
    gint64 id = save_head(store, exploration);
    for (guint i = 0; i < exploration->studies->len; i++)
        save_study(store, id, i, exploration_study(exploration, i));
    for (guint i = 0; i < exploration->confirmations->len; i++)
        save_confirmation(store, id, i, g_ptr_array_index(exploration->confirmations, i));
    if (!store_commit(store, error))
        return false;
    exploration->id = id;
    exploration_mark_saved(exploration);
    return true;
}
