#include "explore/storage.h"

#include "host/error.h"
#include "store/query.h"

#include <math.h>
#include <string.h>

/* The value of an enumeration, from 0 to `last`, whose name is the text. `last` for any other text.
 */
#define PARSE_NAME(value, text, name_of, last)                                                     \
    for ((value) = 0; (value) < (last) && !g_str_equal(text, name_of(value));)                     \
    (value)++

static Status status_parse(const char *text)
{
    Status status;
    PARSE_NAME(status, text, status_name, STATUS_FAILED);
    return status;
}

static void doubts_parse(Doubts *doubts, Query *row)
{
    g_autofree char *text = query_text_copy(row);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++)
        doubts_load(doubts, *line);
}

static char *query_text_or_empty(Query *row)
{
    return g_utf8_make_valid(query_text(row), -1);
}

static bool is_cost(double value)
{
    return isfinite(value) && value > 0;
}

static Exploration *load_head(Store *store, gint64 id)
{
    g_auto(Query) row =
        store_query(store,
                    "SELECT key, machine, name, goal, status, reason, unit, live, family, "
                    "budget, spent, trials, doubts FROM explorations WHERE id = ?",
                    "l", id);
    if (!query_next(&row))
        return NULL;
    const char *key = query_text(&row);
    g_autofree char *machine = query_text_or_empty(&row);
    g_autofree char *name = query_text_or_empty(&row);
    Goal goal = g_str_equal(query_text(&row), goal_name(GOAL_SIZE)) ? GOAL_SIZE : GOAL_SPEED;
    Exploration *exploration = exploration_new(key, machine, name, goal);
    exploration->id = id;
    exploration->status = status_parse(query_text(&row));
    exploration->reason = query_text_copy(&row);
    exploration->unit = query_text_or_empty(&row);
    exploration->live = query_integer(&row) != 0;
    exploration->family = (guint)query_integer(&row);
    exploration->budget = fmax(query_real(&row), 0);
    exploration->spent = fmax(query_real(&row), 0);
    exploration->trials = (guint)query_integer(&row);
    doubts_parse(exploration->doubts, &row);
    return exploration;
}

static void load_decisions(Store *store, gint64 id, guint method, Study *study)
{
    g_auto(Query) row = store_query(
        store,
        "SELECT document FROM decisions WHERE exploration = ? AND method = ? ORDER BY decision",
        "li", id, method);
    while (query_next(&row)) {
        json_t *json = json_loads(query_text(&row), 0, NULL);
        Decision *decision = json ? decision_from_json(json) : NULL;
        json_decref(json);
        if (decision)
            g_ptr_array_add(study->decisions, decision);
        else
            store_damaged(store, "a decision cannot be read");
    }
    if (study->offered > study->decisions->len)
        store_damaged(store, "decisions are missing");
}

static bool experiment_is_sound(const Experiment *experiment, guint index)
{
    if (!experiment->changes || (experiment->outcome == OUTCOME_OK && experiment->code_hash == 0))
        return false;
    return index != DEFAULT_EXPERIMENT ||
           (experiment->code_hash != 0 && changes_count(experiment->changes) == 0);
}

static void load_experiments(Store *store, gint64 id, guint method, Study *study)
{
    g_auto(Query) row =
        store_query(store,
                    "SELECT experiment, changes, variant, outcome, detail, code_hash, code_size, "
                    "num_cse, perf_score "
                    "FROM experiments WHERE exploration = ? AND method = ? ORDER BY experiment",
                    "li", id, method);
    while (query_next(&row)) {
        gint64 index = query_integer(&row);
        Experiment experiment = {.changes = changes_parse(query_text(&row), study->decisions->len)};
        experiment.variant = query_text_or_empty(&row);
        const char *outcome = query_text(&row);
        PARSE_NAME(experiment.outcome, outcome, outcome_name, OUTCOME_HUNG);
        experiment.detail = query_text_copy(&row);
        experiment.code_hash = (guint64)query_integer(&row);
        experiment.code_size = (guint)query_integer(&row);
        experiment.num_cse = (guint)query_integer(&row);
        experiment.perf_score = query_real(&row);
        if (index != study->experiments->len || !experiment_is_sound(&experiment, (guint)index))
            store_damaged(store, "an experiment is missing or makes no sense");
        g_array_append_val(study->experiments, experiment);
    }
}

static void load_slices(Store *store, gint64 id, guint method, Study *study)
{
    g_auto(Query) row = store_query(store,
                                    "SELECT block, experiment, cost FROM slices WHERE exploration "
                                    "= ? AND method = ? ORDER BY slice",
                                    "li", id, method);
    while (query_next(&row)) {
        Slice slice = {.block = (guint)query_integer(&row)};
        slice.experiment = (guint)query_integer(&row);
        slice.cost = query_real(&row);
        if (slice.experiment >= study->experiments->len || !is_cost(slice.cost))
            store_damaged(store, "a slice makes no sense");
        g_array_append_val(study->slices, slice);
    }
}

static void load_studies(Store *store, Exploration *exploration)
{
    g_auto(Query) row =
        store_query(store,
                    "SELECT identity, name, tier, share, plan_target, offered, doubts "
                    "FROM methods WHERE exploration = ? ORDER BY method",
                    "l", exploration->id);
    for (guint index = 0; query_next(&row); index++) {
        WorkloadMethod *method = workload_method_new();
        Study *study = exploration_add_study(exploration, method);
        method->identity = query_text_or_empty(&row);
        method->name = query_text_or_empty(&row);
        method->tier = query_text_or_empty(&row);
        method->share = query_real(&row);
        method->plan_target = query_text_copy(&row);
        study->offered = (guint)query_integer(&row);
        doubts_parse(method->doubts, &row);
        load_decisions(store, exploration->id, index, study);
        load_experiments(store, exploration->id, index, study);
        load_slices(store, exploration->id, index, study);
    }
}

static bool confirmation_parse(Confirmation *confirmation, const Exploration *exploration,
                               const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    if (g_strv_length(words) != exploration->studies->len)
        return false;
    for (guint i = 0; words[i]; i++) {
        const Study *study = exploration_study(exploration, i);
        gint64 index;
        if (!g_ascii_string_to_signed(words[i], 10, NO_EXPERIMENT,
                                      (gint64)study->experiments->len - 1, &index, NULL) ||
            (index != NO_EXPERIMENT && study_experiment(study, (guint)index)->code_hash == 0))
            return false;
        g_array_index(confirmation->experiments, int, i) = (int)index;
    }
    return true;
}

static void load_pairs(Store *store, gint64 id, guint index, Confirmation *confirmation)
{
    g_auto(Query) row =
        store_query(store,
                    "SELECT default_cost, variant_cost, same_code, seconds FROM pairs "
                    "WHERE exploration = ? AND confirmation = ? ORDER BY pair",
                    "li", id, index);
    while (query_next(&row)) {
        Pair pair = {.default_cost = query_real(&row)};
        pair.variant_cost = query_real(&row);
        pair.same_code = query_integer(&row) != 0;
        pair.seconds = fmax(query_real(&row), 0);
        if (!is_cost(pair.default_cost) || !is_cost(pair.variant_cost))
            store_damaged(store, "a confirmation's run makes no sense");
        g_array_append_val(confirmation->pairs, pair);
    }
    if (confirmation->state == CONFIRMATION_WON && confirmation->pairs->len == 0)
        store_damaged(store, "a win has no runs behind it");
}

static void load_confirmations(Store *store, Exploration *exploration)
{
    g_auto(Query) row =
        store_query(store,
                    "SELECT experiments, state, detail, voids, planned_look "
                    "FROM confirmations WHERE exploration = ? ORDER BY confirmation",
                    "l", exploration->id);
    for (guint index = 0; query_next(&row); index++) {
        Confirmation *confirmation = exploration_add_confirmation(exploration);
        if (!confirmation_parse(confirmation, exploration, query_text(&row)))
            store_damaged(store, "a confirmation is of no experiment");
        const char *state = query_text(&row);
        PARSE_NAME(confirmation->state, state, confirmation_state_name, CONFIRMATION_LOST);
        confirmation->detail = query_text_copy(&row);
        confirmation->voids = (guint)query_integer(&row);
        confirmation->planned_look = (guint)query_integer(&row);
        load_pairs(store, exploration->id, index, confirmation);
    }
}

static GBytes *select_bytes(Query query)
{
    GBytes *bytes = query_next(&query) ? query_bytes(&query) : NULL;
    query_clear(&query);
    return bytes;
}

Exploration *exploration_load(Store *store, gint64 id, StoredUse use, GError **error)
{
    store_begin(store, STORE_READ);
    g_autoptr(Exploration) exploration = load_head(store, id);
    if (exploration) {
        load_studies(store, exploration);
        load_confirmations(store, exploration);
        if (use == LOAD_TO_RESUME) {
            exploration->preparation = select_bytes(store_query(
                store, "SELECT preparation FROM preparations WHERE exploration = ?", "l", id));
            g_auto(Query) row =
                store_query(store, "SELECT documents FROM inputs WHERE exploration = ?", "l", id);
            exploration->inputs = query_next(&row) ? query_text_copy(&row) : NULL;
        }
        exploration_mark_saved(exploration);
    }
    if (!store_commit(store, error))
        return NULL;
    if (!exploration)
        error_set(error, JITSCOPE_ERROR_FAILED,
                  "the store in %s has no exploration %" G_GINT64_FORMAT
                  ". `jitscope show --all` lists them.",
                  store_folder(store), id);
    return g_steal_pointer(&exploration);
}

GBytes *exploration_load_listing(Store *store, gint64 id, guint study, guint64 code_hash,
                                 GError **error)
{
    store_begin(store, STORE_READ);
    g_autoptr(GBytes) listing = select_bytes(store_query(
        store,
        "SELECT listing FROM listings WHERE exploration = ? AND method = ? AND code_hash = ?",
        "lil", id, study, (gint64)code_hash));
    return store_commit(store, error) ? g_steal_pointer(&listing) : NULL;
}

bool exploration_find(Store *store, const char *key, const char *machine, gint64 *id,
                      GError **error)
{
    store_begin(store, STORE_READ);
    Query row = store_query(store,
                            "SELECT id FROM explorations WHERE key = ?1 AND "
                            "(?2 IS NULL OR machine = ?2) ORDER BY updated DESC LIMIT 1",
                            "tt", key, machine);
    *id = query_next(&row) ? query_integer(&row) : 0;
    query_clear(&row);
    return store_commit(store, error);
}

GArray *exploration_list(Store *store, const char *text, bool all, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(gint64));
    g_autofree char *wanted = g_utf8_casefold(text ? text : "", -1);
    store_begin(store, STORE_READ);
    g_auto(Query) row = store_query(store,
                                    "SELECT id, name, max(updated) AS latest FROM explorations "
                                    "GROUP BY name, iif(?, id, 0) ORDER BY name, latest",
                                    "i", all);
    while (query_next(&row)) {
        gint64 id = query_integer(&row);
        g_autofree char *name = query_text_or_empty(&row);
        g_autofree char *folded = g_utf8_casefold(name, -1);
        if (strstr(folded, wanted))
            g_array_append_val(ids, id);
    }
    return store_commit(store, error) ? g_steal_pointer(&ids) : NULL;
}
