#include "report/explore/explore.h"

#include "explore/planning.h"
#include "report/annotate/diff.h"
#include "report/explore/patch.h"
#include "report/format/json.h"

#include <math.h>

static void set_ratio(json_t *object, const char *name, Ratio ratio)
{
    g_autofree char *low = g_strconcat(name, "_low", NULL);
    g_autofree char *high = g_strconcat(name, "_high", NULL);
    json_object_set_new(object, name, json_figure(ratio.ratio));
    json_object_set_new(object, low, json_figure(ratio.low));
    json_object_set_new(object, high, json_figure(ratio.high));
}

static json_t *integer_if(bool present, json_int_t value)
{
    return present ? json_integer(value) : json_null();
}

static json_t *hex_if(bool present, int digits, guint64 value)
{
    return present ? json_sprintf("%0*" G_GINT64_MODIFIER "x", digits, value) : json_null();
}

/* One text of each of an experiment's decisions, found at this offset. */
static json_t *changes_json(const MethodResult *method, guint experiment, gsize field)
{
    guint count;
    const guint *items =
        changes_items(study_experiment(method->study, experiment)->changes, &count);
    json_t *texts = json_array();
    for (guint i = 0; i < count; i++) {
        const char *text =
            G_STRUCT_MEMBER(const char *, study_decision(method->study, items[i]), field);
        if (text)
            json_array_append_new(texts, json_text(text));
    }
    return texts;
}

static json_t *experiment_json(const MethodResult *method, const ExperimentResult *result)
{
    const Experiment *experiment = result->experiment;
    bool built = experiment->code_hash != 0;
    json_t *json = json_pack("{s:i, s:o, s:o, s:o, s:o, s:o}", "index", result->index, "changes",
                             changes_json(method, result->index, offsetof(Decision, label)),
                             "num_cse", integer_if(built, experiment->num_cse), "code_size",
                             integer_if(built, experiment->code_size), "code_hash",
                             hex_if(built, 16, experiment->code_hash), "perf_score",
                             json_figure(experiment->perf_score));
    set_ratio(json, "ratio", result->ratio);
    set_ratio(json, "method_ratio", result->method_ratio);
    json_object_set_new(json, "confirmed", json_boolean(result->confirmed));
    if (result->confirmed)
        set_ratio(json, "search_ratio", result->search_ratio);
    json_object_set_new(json, "slices", json_integer(result->slices));
    json_object_set_new(json, "cost", json_figure(result->cost));
    json_object_set_new(json, "mask", hex_if(result->has_mask, 8, result->mask));
    json_object_set_new(json, "same_code_as",
                        integer_if(result->same_code_as != NO_EXPERIMENT, result->same_code_as));
    json_object_set_new(json, "pareto", json_boolean(result->pareto));
    json_object_set_new(json, "outcome", json_text(outcome_name(experiment->outcome)));
    json_object_set_new(json, "detail", json_text(experiment->detail));
    json_object_set_new(json, "fingerprints",
                        changes_json(method, result->index, offsetof(Decision, fingerprint)));

    const Listing *before = result_experiment(method, DEFAULT_EXPERIMENT)->listing;
    if (before && result->listing && result->index != DEFAULT_EXPERIMENT) {
        g_autoptr(ListingDiff) diff = listing_diff_new(before, result->listing);
        json_object_set_new(json, "diff", diff_json(diff));
    }
    return json;
}

static json_t *effect_json(const Effect *effect)
{
    const Decision *decision = effect->decision;
    json_t *features = json_object();
    for (guint i = 0; decision->features && i < decision->features->len; i++) {
        const DecisionFeature *feature = &g_array_index(decision->features, DecisionFeature, i);
        json_object_set_new(features, feature->name, json_figure(feature->value));
    }
    json_t *json = json_pack(
        "{s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "change", json_text(decision->label), "kind",
        decision_kind_name(decision->kind), "fingerprint", json_text(decision->fingerprint), "file",
        json_text(decision->file), "line", integer_if(decision->line > 0, decision->line), "source",
        json_text(decision->source), "hint", json_text(decision->hint), "features", features);
    set_ratio(json, "ratio", effect->ratio);
    json_object_set_new(json, "matches", json_integer(effect->matches));
    json_object_set_new(json, "inert", json_boolean(effect->inert));
    json_object_set_new(json, "size_change", json_figure(effect->size_change));
    json_object_set_new(json, "alone", integer_if(effect->alone != NO_EXPERIMENT, effect->alone));
    return json;
}

static void set_confirmation(json_t *json, const ConfirmationResult *result)
{
    const Confirmation *confirmation = result->confirmation;
    json_t *pairs = json_array();
    for (guint i = 0; i < confirmation->pairs->len; i++) {
        const Pair *pair = &g_array_index(confirmation->pairs, Pair, i);
        json_array_append_new(pairs, json_pack("{s:f, s:f}", "default", pair->default_cost,
                                               "variant", pair->variant_cost));
    }
    set_ratio(json, "ratio", result->ratio);
    json_object_set_new(json, "state", json_text(confirmation_state_name(confirmation->state)));
    json_object_set_new(json, "detail", json_text(confirmation->detail));
    json_object_set_new(json, "pairs", pairs);
}

static json_t *winner_patch_json(const MethodResult *method)
{
    g_autoptr(Patch) patch = winner_patch(method);
    json_t *json = patch_json(patch);
    json_object_set_new(json, "index", json_integer(patched_experiment(method)->index));
    return json;
}

static json_t *best_json(const MethodResult *method)
{
    json_t *best =
        json_pack("{s:i, s:s}", "index", method ? method->best.experiment : DEFAULT_EXPERIMENT,
                  "verdict", verdict_name(method ? method->verdict : VERDICT_NONE));
    bool won = method && method->verdict != VERDICT_NONE;
    set_ratio(best, "ratio", won ? method->best.ratio : (Ratio){1, 1, 1});
    set_ratio(best, "method_ratio",
              won ? result_experiment(method, method->best.experiment)->method_ratio
                  : (Ratio){NAN, NAN, NAN});
    json_object_set_new(
        best, "changes",
        won ? changes_json(method, method->best.experiment, offsetof(Decision, label))
            : json_array());
    json_object_set_new(
        best, "hints",
        won ? changes_json(method, method->best.experiment, offsetof(Decision, hint))
            : json_array());
    json_object_set_new(best, "patch", won ? winner_patch_json(method) : json_null());
    return best;
}

static void set_lists(json_t *entry, const MethodResult *method)
{
    json_t *experiments = json_array(), *effects = json_array(), *confirmations = json_array();
    for (guint i = 0; method && i < method->experiments->len; i++)
        json_array_append_new(experiments, experiment_json(method, result_experiment(method, i)));
    for (guint i = 0; method && i < method->effects->len; i++)
        json_array_append_new(effects, effect_json(&g_array_index(method->effects, Effect, i)));
    for (guint i = 0; method && i < method->confirmations->len; i++) {
        const ConfirmationResult *result =
            &g_array_index(method->confirmations, ConfirmationResult, i);
        json_t *json = json_pack("{s:i}", "index", result->experiment);
        set_confirmation(json, result);
        json_array_append_new(confirmations, json);
    }
    json_object_set_new(entry, "confirmations", confirmations);
    json_object_set_new(entry, "effects", effects);
    json_object_set_new(entry, "experiments", experiments);
}

static void set_method(json_t *entry, const MethodResult *method)
{
    const WorkloadMethod *about = method->study->method;
    json_object_set_new(entry, "method",
                        json_pack("{s:o, s:o, s:o}", "name", json_text(about->name), "tier",
                                  json_text(about->tier), "share", json_figure(about->share)));
    json_object_set_new(entry, "codes", json_integer(method->codes));
    json_object_set_new(entry, "exhaustive", json_boolean(method->exhaustive));
    json_object_set_new(entry, "default_cost", json_figure(method->default_cost));
    json_object_set_new(entry, "noise", json_figure(method->noise));
    json_object_set_new(entry, "undetected_gain", json_figure(method->undetected));
    json_object_set_new(entry, "perf_score_correlation",
                        json_figure(method->perf_score_correlation));
}

/* `method` is NULL for an exploration that chose none. */
static json_t *entry_json(const Result *result, const MethodResult *method)
{
    const Exploration *exploration = result->exploration;
    json_t *entry =
        json_pack("{s:o, s:s, s:o, s:n, s:o, s:o}", "name", json_text(exploration->name), "status",
                  status_name(method ? method->status : exploration->status), "reason",
                  json_text(method ? method->reason : exploration->reason), "method", "best",
                  best_json(method), "conclusion",
                  json_text(method ? method->conclusion : result->conclusion));
    json_set_doubts(entry, "doubt", method ? method->doubts : exploration->doubts);
    json_object_set_new(entry, "id", json_integer(exploration->id));
    json_object_set_new(entry, "machine", json_text(exploration->machine));
    json_object_set_new(entry, "goal", json_text(goal_name(exploration->goal)));
    json_object_set_new(entry, "unit", json_text(exploration->unit));
    json_object_set_new(entry, "live", json_boolean(exploration->live));
    json_object_set_new(entry, "seconds", json_figure(exploration->spent));
    json_object_set_new(entry, "trials", json_integer(exploration->trials));
    if (method)
        set_method(entry, method);
    set_lists(entry, method);
    return entry;
}

json_t *explore_json_benchmarks(const Result *result)
{
    json_t *entries = json_array();
    if (result->methods->len == 0)
        json_array_append_new(entries, entry_json(result, NULL));
    for (guint i = 0; i < result->methods->len; i++)
        json_array_append_new(entries, entry_json(result, result_method(result, i)));
    return entries;
}

json_t *explore_json_combined(const Result *result)
{
    if (!result->combined.confirmation)
        return NULL;
    json_t *methods = json_array();
    for (guint i = 0; i < result->methods->len; i++) {
        int experiment = confirmation_experiment(result->combined.confirmation, i);
        const char *name = result_method(result, i)->study->method->name;
        if (experiment != NO_EXPERIMENT)
            json_array_append_new(
                methods, json_pack("{s:o, s:i}", "name", json_text(name), "index", experiment));
    }
    json_t *json = json_pack("{s:o, s:o, s:s}", "name", json_text(result->exploration->name),
                             "methods", methods, "verdict", verdict_name(result->combined_verdict));
    set_confirmation(json, &result->combined);
    return json;
}

json_t *explore_json_totals(const SuiteTally *tally, const char *conclusion, guint trials_run,
                            json_t *combined)
{
    return json_pack("{s:o, s:I, s:o, s:o}", "combined", combined, "trials_run",
                     (json_int_t)trials_run, "geometric_mean",
                     json_figure(suite_geometric_mean(tally)), "conclusion", json_text(conclusion));
}
