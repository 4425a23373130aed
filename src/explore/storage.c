#include "explore/storage.h"

#include "host/error.h"
#include "host/secrets.h"
#include "store/rows.h"

#include <math.h>
#include <string.h>

static bool is_cost(double value)
{
    return isfinite(value) && value > 0;
}

/* A report may be made in another environment, which could not tell this one's secrets. */
static void quotation_lay_out(Fields *fields, const char *name, char **text)
{
    if (!fields->reading && *text) {
        g_autoptr(Secrets) secrets = secrets_new();
        secrets_mask(secrets, text);
    }
    FIELD(fields, name, *text);
}

static void decisions_lay_out(const Rows *method, Study *study)
{
    for (g_auto(Rows) rows = rows_under(method, "decisions", "decision", study->decisions->len);
         rows_next(&rows);) {
        if (rows.index < study->saved_decisions)
            continue;
        bool reading = rows.fields.reading;
        json_auto_t *json = reading ? NULL : decision_to_json(study_decision(study, rows.index));
        g_autofree char *document = json_dumps(json, JSON_COMPACT);
        FIELD(&rows.fields, "document", document);
        Decision *decision =
            reading ? decision_from_json(json = json_loads(document, 0, NULL)) : NULL;
        fields_require(&rows.fields, decision);
        if (decision)
            g_ptr_array_add(study->decisions, decision);
    }
}

static void experiment_lay_out(Fields *fields, Experiment *experiment, const Study *study)
{
    g_autofree char *changes = fields->reading ? NULL : changes_format(experiment->changes);
    FIELD(fields, "changes", changes);
    if (fields->reading && changes) {
        experiment->changes = changes_parse(changes, study->decisions->len);
        experiment->perf_score = NAN;
    }
    FIELD(fields, "variant", experiment->variant);
    FIELD_NAME(fields, "outcome", experiment->outcome, outcome_name, OUTCOME_HUNG);
    quotation_lay_out(fields, "detail", &experiment->detail);
    FIELD(fields, "code_hash", experiment->code_hash);
    FIELD(fields, "code_size", experiment->code_size);
    FIELD(fields, "num_cse", experiment->num_cse);
    FIELD(fields, "perf_score", experiment->perf_score);
    bool is_default = experiment == study_experiment(study, DEFAULT_EXPERIMENT);
    fields_require(
        fields, experiment->changes && experiment->variant &&
                    (experiment->code_hash || (!is_default && experiment->outcome != OUTCOME_OK)) &&
                    (!is_default || changes_count(experiment->changes) == 0));
}

static void trials_lay_out(const Rows *method, gint64 id, Study *study)
{
    for (g_auto(Rows)
             rows = rows_under(method, "experiments", "experiment", study->experiments->len);
         rows_next(&rows);) {
        Experiment *experiment = fields_element(&rows.fields, study->experiments, rows.index);
        if (!experiment->saved)
            experiment_lay_out(&rows.fields, experiment, study);
        if (experiment->listing)
            store_exec(rows.query.store, "REPLACE INTO listings VALUES (?, ?, ?, ?)", "lilb", id,
                       method->index, (gint64)experiment->code_hash, experiment->listing);
    }
    for (g_auto(Rows) rows = rows_under(method, "slices", "slice", study->slices->len);
         rows_next(&rows);) {
        if (rows.index < study->saved_slices)
            continue;
        Slice *slice = fields_element(&rows.fields, study->slices, rows.index);
        FIELD(&rows.fields, "block", slice->block);
        FIELD(&rows.fields, "experiment", slice->experiment);
        FIELD(&rows.fields, "cost", slice->cost);
        fields_require(&rows.fields, slice->experiment < study->experiments->len &&
                                         (slice->cost == 0 || is_cost(slice->cost)));
    }
}

/* A row for each slice that has samples. */
static void readings_lay_out(const Rows *method, Study *study)
{
    g_autoptr(GArray) sampled = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < study->slices->len; i++)
        if (g_array_index(study->slices, Slice, i).samples.total > 0)
            g_array_append_val(sampled, i);
    for (g_auto(Rows) rows = rows_under(method, "readings", "reading", sampled->len);
         rows_next(&rows);) {
        Fields *fields = &rows.fields;
        guint slice = fields->reading ? 0 : g_array_index(sampled, guint, rows.index);
        if (slice < study->saved_slices)
            continue;
        FIELD(fields, "slice", slice);
        fields_require(fields, slice < study->slices->len);
        if (fields->failed)
            continue;
        SampleReading *samples = &g_array_index(study->slices, Slice, slice).samples;
        FIELD(fields, "own", samples->own);
        FIELD(fields, "rest", samples->rest);
        FIELD(fields, "total", samples->total);
        FIELD(fields, "allocating", samples->allocating);
        fields_require(fields, (guint64)samples->own + samples->rest <= samples->total &&
                                   samples->allocating <= samples->own);
    }
}

static void studies_lay_out(const Rows *head, gint64 id, Exploration *exploration)
{
    for (g_auto(Rows) rows = rows_under(head, "methods", "method", exploration->studies->len);
         rows_next(&rows);) {
        Fields *fields = &rows.fields;
        Study *study = fields->reading ? exploration_add_study(exploration, workload_method_new())
                                       : exploration_study(exploration, rows.index);
        WorkloadMethod *method = study->method;
        FIELD(fields, "identity", method->identity);
        FIELD(fields, "name", method->name);
        FIELD(fields, "tier", method->tier);
        FIELD(fields, "share", method->share);
        FIELD(fields, "plan_target", method->plan_target);
        FIELD(fields, "offered", study->offered);
        FIELD(fields, "doubts", method->doubts);
        decisions_lay_out(&rows, study);
        trials_lay_out(&rows, id, study);
        readings_lay_out(&rows, study);
        fields_require(fields, method->identity && method->name && method->tier &&
                                   study->offered <= study->decisions->len);
    }
}

/* A number for each study, as in "3 -1". */
static void nominees_lay_out(Fields *fields, Confirmation *confirmation,
                             const Exploration *exploration)
{
    GString *numbers = g_string_new(NULL);
    for (guint i = 0; i < confirmation->experiments->len; i++)
        g_string_append_printf(numbers, i ? " %d" : "%d", confirmation_experiment(confirmation, i));
    g_autofree char *text = g_string_free(numbers, false);
    FIELD(fields, "experiments", text);
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    fields_require(fields, g_strv_length(words) == exploration->studies->len);
    for (guint i = 0; fields->reading && !fields->failed && words[i]; i++) {
        const Study *study = exploration_study(exploration, i);
        gint64 index = NO_EXPERIMENT;
        fields_require(
            fields,
            g_ascii_string_to_signed(words[i], 10, NO_EXPERIMENT,
                                     (gint64)study->experiments->len - 1, &index, NULL) &&
                (index == NO_EXPERIMENT || study_experiment(study, (guint)index)->code_hash != 0));
        g_array_index(confirmation->experiments, int, i) = (int)index;
    }
}

static void pairs_lay_out(const Rows *owner, Confirmation *confirmation)
{
    for (g_auto(Rows) rows = rows_under(owner, "pairs", "pair", confirmation->pairs->len);
         rows_next(&rows);) {
        if (rows.index < confirmation->saved_pairs)
            continue;
        Pair *pair = fields_element(&rows.fields, confirmation->pairs, rows.index);
        FIELD(&rows.fields, "default_cost", pair->default_cost);
        FIELD(&rows.fields, "variant_cost", pair->variant_cost);
        FIELD(&rows.fields, "same_code", pair->same_code);
        FIELD(&rows.fields, "seconds", pair->seconds);
        fields_require(&rows.fields, is_cost(pair->default_cost) && is_cost(pair->variant_cost) &&
                                         pair->seconds >= 0);
    }
}

static void confirmations_lay_out(const Rows *head, Exploration *exploration)
{
    for (g_auto(Rows) rows =
             rows_under(head, "confirmations", "confirmation", exploration->confirmations->len);
         rows_next(&rows);) {
        Fields *fields = &rows.fields;
        Confirmation *confirmation = fields->reading
                                         ? exploration_add_confirmation(exploration)
                                         : exploration->confirmations->pdata[rows.index];
        nominees_lay_out(fields, confirmation, exploration);
        FIELD_NAME(fields, "state", confirmation->state, confirmation_state_name,
                   CONFIRMATION_LOST);
        quotation_lay_out(fields, "detail", &confirmation->detail);
        FIELD(fields, "voids", confirmation->voids);
        FIELD(fields, "planned_look", confirmation->planned_look);
        pairs_lay_out(&rows, confirmation);
        fields_require(fields, confirmation->state != CONFIRMATION_WON || confirmation->pairs->len);
    }
}

static void head_lay_out(Fields *fields, Exploration *exploration)
{
    FIELD(fields, "key", exploration->key);
    FIELD(fields, "machine", exploration->machine);
    FIELD(fields, "name", exploration->name);
    FIELD_NAME(fields, "goal", exploration->goal, goal_name, GOAL_SIZE);
    FIELD_NAME(fields, "status", exploration->status, status_name, STATUS_FAILED);
    quotation_lay_out(fields, "reason", &exploration->reason);
    FIELD(fields, "unit", exploration->unit);
    FIELD(fields, "live", exploration->live);
    FIELD(fields, "family", exploration->family);
    FIELD(fields, "budget", exploration->budget);
    FIELD(fields, "spent", exploration->spent);
    FIELD(fields, "trials", exploration->trials);
    FIELD(fields, "doubts", exploration->doubts);
    fields_require(fields, exploration->budget >= 0 && exploration->spent >= 0);
}

/* False if there is no such exploration. Its own row comes first, since the others refer to it. */
static bool exploration_lay_out(Store *store, StoreAccess access, gint64 id, bool with_inputs,
                                Exploration *exploration)
{
    bool found = false;
    for (g_auto(Rows) rows = rows_by_id(store, access, "explorations", "id", id); rows_next(&rows);
         found = true)
        head_lay_out(&rows.fields, exploration);
    g_auto(Rows) head = rows_by_id(store, access, "inputs", "exploration", id);
    while (with_inputs && rows_next(&head))
        FIELD(&head.fields, "documents", exploration->inputs);
    studies_lay_out(&head, id, exploration);
    confirmations_lay_out(&head, exploration);
    return found;
}

bool exploration_save(Store *store, Exploration *exploration, GError **error)
{
    store_begin(store, STORE_WRITE);
    gint64 id = exploration->id ? exploration->id : store_next_id(store);
    exploration_lay_out(store, STORE_WRITE, id, exploration->inputs && !exploration->inputs_saved,
                        exploration);
    store_exec(store, "UPDATE explorations SET revision = revision + 1, updated = ? WHERE id = ?",
               "ll", g_get_real_time(), id);
    if (exploration->preparation && !exploration->preparation_saved)
        store_exec(store, "REPLACE INTO preparations VALUES (?, ?)", "lb", id,
                   exploration->preparation);
    if (!store_commit(store, error))
        return false;
    exploration->id = id;
    exploration_mark_saved(exploration);
    return true;
}

Exploration *exploration_load(Store *store, gint64 id, StoredUse use, GError **error)
{
    g_autoptr(Exploration) exploration = exploration_new("", "", "", GOAL_SPEED);
    exploration->id = id;
    exploration->unit = g_strdup("");
    store_begin(store, STORE_READ);
    bool found = exploration_lay_out(store, STORE_READ, id, use == LOAD_TO_RESUME, exploration);
    if (use == LOAD_TO_RESUME)
        exploration->preparation = query_only_bytes(store_query(
            store, "SELECT preparation FROM preparations WHERE exploration = ?", "l", id));
    exploration_mark_saved(exploration);
    if (store_commit(store, error) &&
        (found || error_set(error, JITSCOPE_ERROR_FAILED,
                            "the store in %s has no exploration %" G_GINT64_FORMAT
                            ". `jitscope show --all` lists them.",
                            store_folder(store), id)))
        return g_steal_pointer(&exploration);
    return NULL;
}

GBytes *exploration_load_listing(Store *store, gint64 id, guint study, guint64 code_hash,
                                 GError **error)
{
    store_begin(store, STORE_READ);
    g_autoptr(GBytes) listing = query_only_bytes(store_query(
        store,
        "SELECT listing FROM listings WHERE exploration = ? AND method = ? AND code_hash = ?",
        "lil", id, study, (gint64)code_hash));
    return store_commit(store, error) ? g_steal_pointer(&listing) : NULL;
}

bool exploration_find(Store *store, const char *key, const char *machine, gint64 *id,
                      GError **error)
{
    store_begin(store, STORE_READ);
    *id = query_only_integer(
        store_query(store,
                    "SELECT id FROM explorations WHERE key = ?1 AND (?2 IS NULL OR machine = ?2) "
                    "ORDER BY updated DESC LIMIT 1",
                    "tt", key, machine));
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
        g_autofree char *name = g_utf8_make_valid(query_text(&row), -1);
        g_autofree char *folded = g_utf8_casefold(name, -1);
        if (strstr(folded, wanted))
            g_array_append_val(ids, id);
    }
    return store_commit(store, error) ? g_steal_pointer(&ids) : NULL;
}
