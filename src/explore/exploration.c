#include "explore/exploration.h"

static void experiment_clear(gpointer data)
{
    Experiment *experiment = data;
    g_bytes_unref(experiment->changes);
    g_bytes_unref(experiment->listing);
    g_free(experiment->variant);
    g_free(experiment->detail);
}

static void study_free(gpointer data)
{
    Study *study = data;
    workload_method_free(study->method);
    g_ptr_array_unref(study->decisions);
    g_array_unref(study->experiments);
    g_array_unref(study->slices);
    g_free(study);
}

static void confirmation_free(gpointer data)
{
    Confirmation *confirmation = data;
    g_array_unref(confirmation->experiments);
    g_array_unref(confirmation->pairs);
    g_free(confirmation->detail);
    g_free(confirmation);
}

Exploration *exploration_new(const char *key, const char *machine, const char *name, Goal goal)
{
    Exploration *exploration = g_new(Exploration, 1);
    *exploration = (Exploration){
        .key = g_strdup(key),
        .machine = g_strdup(machine),
        .name = g_strdup(name),
        .goal = goal,
        .family = 1,
        .doubts = doubts_new(),
        .studies = g_ptr_array_new_with_free_func(study_free),
        .confirmations = g_ptr_array_new_with_free_func(confirmation_free),
    };
    return exploration;
}

void exploration_free(Exploration *exploration)
{
    if (!exploration)
        return;
    g_free(exploration->key);
    g_free(exploration->machine);
    g_free(exploration->name);
    g_free(exploration->reason);
    g_free(exploration->unit);
    g_free(exploration->inputs);
    g_bytes_unref(exploration->preparation);
    doubts_free(exploration->doubts);
    g_ptr_array_unref(exploration->studies);
    g_ptr_array_unref(exploration->confirmations);
    g_free(exploration);
}

Study *exploration_add_study(Exploration *exploration, WorkloadMethod *method)
{
    Study *study = g_new(Study, 1);
    *study = (Study){
        .method = method,
        .decisions = decision_list_new(),
        .experiments = g_array_new(false, false, sizeof(Experiment)),
        .slices = g_array_new(false, false, sizeof(Slice)),
    };
    g_array_set_clear_func(study->experiments, experiment_clear);
    g_ptr_array_add(exploration->studies, study);
    return study;
}

Confirmation *exploration_add_confirmation(Exploration *exploration)
{
    Confirmation *confirmation = g_new0(Confirmation, 1);
    confirmation->experiments = g_array_new(false, false, sizeof(int));
    confirmation->pairs = g_array_new(false, false, sizeof(Pair));
    int none = NO_EXPERIMENT;
    for (guint i = 0; i < exploration->studies->len; i++)
        g_array_append_val(confirmation->experiments, none);
    g_ptr_array_add(exploration->confirmations, confirmation);
    return confirmation;
}

static void text_replace(char **text, const char *replacement)
{
    char *copy = g_strdup(replacement);
    g_free(*text);
    *text = copy;
}

void exploration_set_status(Exploration *exploration, Status status, const char *reason)
{
    exploration->status = status;
    text_replace(&exploration->reason, reason);
}

static void method_refresh(WorkloadMethod *method, const WorkloadMethod *latest)
{
    text_replace(&method->identity, latest->identity);
    text_replace(&method->name, latest->name);
    text_replace(&method->tier, latest->tier);
    method->share = latest->share;
    if (latest->plan_target)
        text_replace(&method->plan_target, latest->plan_target);
    doubts_merge(method->doubts, latest->doubts);
}

static bool studies_match(const Exploration *exploration, const GPtrArray *methods)
{
    if (exploration->studies->len != methods->len)
        return false;
    for (guint i = 0; i < methods->len; i++) {
        const WorkloadMethod *method = g_ptr_array_index(methods, i);
        if (!g_str_equal(exploration_study(exploration, i)->method->identity, method->identity))
            return false;
    }
    return true;
}

bool exploration_describe(Exploration *exploration, const Workload *workload)
{
    if (exploration->studies->len > 0 && !studies_match(exploration, workload->methods))
        return false;
    for (guint i = 0; i < workload->methods->len; i++) {
        if (i == exploration->studies->len)
            exploration_add_study(exploration, workload_method_new());
        method_refresh(exploration_study(exploration, i)->method,
                       g_ptr_array_index(workload->methods, i));
    }
    text_replace(&exploration->unit, workload->unit);
    exploration->live = workload->live;
    doubts_merge(exploration->doubts, workload->doubts);
    if (workload->preparation && workload->preparation != exploration->preparation) {
        g_bytes_unref(exploration->preparation);
        exploration->preparation = g_bytes_ref(workload->preparation);
        exploration->preparation_saved = false;
    }
    return true;
}

void exploration_mark_saved(Exploration *exploration)
{
    exploration->preparation_saved = exploration->inputs_saved = true;
    for (guint i = 0; i < exploration->studies->len; i++) {
        Study *study = exploration_study(exploration, i);
        study->saved_decisions = study->decisions->len;
        study->saved_slices = study->slices->len;
        for (guint j = 0; j < study->experiments->len; j++) {
            study_experiment(study, j)->saved = true;
            g_clear_pointer(&study_experiment(study, j)->listing, g_bytes_unref);
        }
    }
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        confirmation->saved_pairs = confirmation->pairs->len;
    }
}

void experiment_fail(Experiment *experiment, Outcome outcome, const char *detail)
{
    experiment->outcome = outcome;
    experiment->saved = false;
    text_replace(&experiment->detail, detail);
}

int confirmation_study(const Confirmation *confirmation)
{
    int study = CONFIRMATION_JOINT;
    for (guint i = 0; i < confirmation->experiments->len; i++) {
        if (confirmation_experiment(confirmation, i) == NO_EXPERIMENT)
            continue;
        if (study != CONFIRMATION_JOINT)
            return CONFIRMATION_JOINT;
        study = (int)i;
    }
    return study;
}

const char *goal_name(Goal goal)
{
    return goal == GOAL_SIZE ? "size" : "speed";
}

const char *status_name(Status status)
{
    static const char *const names[] = {
        [STATUS_EXPLORED] = "explored",
        [STATUS_SKIPPED] = "skipped",
        [STATUS_FAILED] = "failed",
    };
    return names[status];
}

const char *confirmation_state_name(ConfirmationState state)
{
    static const char *const names[] = {
        [CONFIRMATION_OPEN] = "open",
        [CONFIRMATION_WON] = "won",
        [CONFIRMATION_LOST] = "lost",
    };
    return names[state];
}
