#include "explore/result.h"

#include "explore/confirm.h"
#include "explore/search/nominee.h"
#include "explore/search/propose.h"
#include "explore/storage.h"
#include "stats/sample.h"

#include <math.h>

static const Ratio UNMEASURED = {NAN, NAN, NAN};
/* An effect of this size is outside a 95% interval four times in five. */
static const double DETECTED_DEVIATIONS = 2.8;
static const double BOUND_DEVIATIONS = 2;
enum {
    MASK_BITS = 64,
    LEAST_CORRELATED = 5
};

static void experiment_result_clear(gpointer data)
{
    g_clear_pointer(&((ExperimentResult *)data)->listing, listing_free);
}

static void method_result_free(gpointer data)
{
    MethodResult *method = data;
    evidence_free(method->evidence);
    g_array_unref(method->experiments);
    g_array_unref(method->confirmations);
    g_clear_pointer(&method->effects, g_array_unref);
    doubts_free(method->doubts);
    g_free(method->reason);
    g_free(method->conclusion);
    g_free(method);
}

static guint64 decision_bit(const Study *study, guint decision)
{
    int bit = decision < study->offered ? study_decision(study, decision)->mask_bit : -1;
    return bit >= 0 && bit < MASK_BITS ? G_GUINT64_CONSTANT(1) << bit : 0;
}

static void experiment_find_mask(ExperimentResult *result, const Study *study)
{
    guint performed = MIN(study_experiment(study, DEFAULT_EXPERIMENT)->num_cse, MASK_BITS), count;
    const guint *items = changes_items(result->experiment->changes, &count);
    result->mask = performed ? G_MAXUINT64 >> (MASK_BITS - performed) : 0;
    result->has_mask = true;
    if (count == 0)
        result->mask |= performed > MASK_BITS / 2 ? G_MAXUINT64 : G_MAXUINT32;
    for (guint i = 0; i < count; i++) {
        result->has_mask &= decision_bit(study, items[i]) != 0;
        result->mask &= ~decision_bit(study, items[i]);
    }
}

static void method_add_experiments(MethodResult *method)
{
    const Study *study = method->study;
    g_autofree guint *first_of_code = g_new0(guint, method->evidence->codes->len);
    for (guint i = 0, codes = 0; i < study->experiments->len; i++) {
        const Experiment *experiment = study_experiment(study, i);
        ExperimentResult result = {
            .index = i,
            .experiment = experiment,
            .search_ratio = UNMEASURED,
            .method_ratio = UNMEASURED,
            .perf_score_ratio =
                experiment->perf_score / study_experiment(study, DEFAULT_EXPERIMENT)->perf_score,
            .same_code_as = NO_EXPERIMENT,
        };
        int code = evidence_code_of(method->evidence, i);
        if (code != NO_CODE) {
            if (code == (int)codes) /* codes are numbered as they first appear */
                first_of_code[codes++] = i;
            else
                result.same_code_as = (int)first_of_code[code];
            result.search_ratio = evidence_ratio(evidence_estimate(method->evidence, code));
            result.method_ratio = evidence_ratio(evidence_method_estimate(method->evidence, code));
            result.slices = code == DEFAULT_CODE
                                ? method->evidence->blocks
                                : evidence_code(method->evidence, code)->ratios->len;
        }
        result.ratio = result.search_ratio;
        result.cost = method->default_cost * result.ratio.ratio;
        experiment_find_mask(&result, study);
        method->failures += outcome_is_failure(experiment->outcome);
        method->voids += experiment->outcome == OUTCOME_VOID;
        method->judged += i != DEFAULT_EXPERIMENT && !isnan(result.ratio.ratio);
        g_array_append_val(method->experiments, result);
    }
}

static ConfirmationResult confirmation_result(const Confirmation *confirmation)
{
    int study = confirmation_study(confirmation);
    return (ConfirmationResult){
        .confirmation = confirmation,
        .experiment = study == CONFIRMATION_JOINT ? NO_EXPERIMENT
                                                  : confirmation_experiment(confirmation, study),
        .ratio = confirmation_ratio(confirmation),
    };
}

static Verdict goal_verdict(Goal goal)
{
    return goal == GOAL_SIZE ? VERDICT_SMALLER : VERDICT_FASTER;
}

static void experiment_take_win(MethodResult *method, const ConfirmationResult *win)
{
    ExperimentResult *experiment = result_experiment(method, win->experiment);
    experiment->confirmed = true;
    experiment->ratio = win->ratio;
    experiment->cost = method->default_cost * win->ratio.ratio;
}

static void method_add_confirmations(MethodResult *method, const Exploration *exploration,
                                     guint index)
{
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        if (confirmation_study(confirmation) != (int)index)
            continue;
        ConfirmationResult result = confirmation_result(confirmation);
        g_array_append_val(method->confirmations, result);
        if (confirmation->state == CONFIRMATION_WON &&
            study_experiment(method->study, result.experiment)->outcome == OUTCOME_OK)
            experiment_take_win(method, &result);
    }
    /* A win that the best set goes without has no place in a plan. */
    const Confirmation *winner = exploration_winner(exploration, index);
    const Confirmation *best = exploration_best(exploration);
    if (!winner ||
        (confirmation_study(best) == CONFIRMATION_JOINT && !confirmation_includes(best, winner)))
        return;
    method->best = confirmation_result(winner);
    method->best.experiment = confirmation_experiment(winner, index);
    method->verdict = goal_verdict(exploration->goal);
    experiment_take_win(method, &method->best);
}

static gint by_size_then_ratio(gconstpointer a, gconstpointer b)
{
    const ExperimentResult *first = *(ExperimentResult *const *)a,
                           *second = *(ExperimentResult *const *)b;
    if (first->experiment->code_size != second->experiment->code_size)
        return first->experiment->code_size < second->experiment->code_size ? -1 : 1;
    return (first->ratio.ratio > second->ratio.ratio) - (first->ratio.ratio < second->ratio.ratio);
}

/* Each working code that was measured, by its simplest experiment. */
static GPtrArray *method_measured(const MethodResult *method)
{
    GPtrArray *measured = g_ptr_array_new();
    for (guint i = 0; i < method->codes; i++) {
        const Code *code = evidence_code(method->evidence, i);
        ExperimentResult *result = result_experiment(method, code->experiment);
        if (!code->failed && !isnan(result->ratio.ratio))
            g_ptr_array_add(measured, result);
    }
    return measured;
}

static void method_compare_codes(MethodResult *method)
{
    g_autoptr(GPtrArray) measured = method_measured(method);
    g_autofree double *scores = g_new(double, measured->len);
    g_autofree double *ratios = g_new(double, measured->len);
    double fastest = INFINITY;
    guint scored = 0;
    g_ptr_array_sort(measured, by_size_then_ratio);
    for (guint i = 0; i < measured->len; i++) {
        ExperimentResult *result = g_ptr_array_index(measured, i);
        result->pareto = result->ratio.ratio < fastest;
        fastest = fmin(fastest, result->ratio.ratio);
        scores[scored] = result->experiment->perf_score;
        ratios[scored] = result->search_ratio.ratio;
        scored += isfinite(scores[scored]) && isfinite(ratios[scored]);
    }
    if (scored >= LEAST_CORRELATED)
        method->perf_score_correlation = sample_rank_correlation(scores, ratios, scored);
}

/* The model vouches for the codes that were soon dropped. The closest rival, which had the most
 * slices, has to speak for itself as well. */
static double method_undetected(const MethodResult *method, const Model *model)
{
    double lowest = 0;
    Estimate rival = {0};
    for (guint code = DEFAULT_CODE + 1; code < method->codes; code++) {
        Belief belief = model_code(model, code);
        Estimate own = evidence_estimate(method->evidence, code);
        lowest = fmin(lowest, belief.mean - DETECTED_DEVIATIONS * belief.deviation);
        rival = own.count > rival.count ? own : rival;
    }
    if (rival.count > 0)
        lowest = fmin(lowest, rival.value - DETECTED_DEVIATIONS * rival.error);
    return 1 - exp(lowest);
}

/* Samples are too noisy for the model to vouch for anything: its beliefs would be mostly its prior.
 * Each code has the bound of its own slices, and none can gain more than the method takes. */
static double sampled_undetected(const Evidence *evidence)
{
    double largest = 0;
    for (guint i = DEFAULT_CODE + 1; i < evidence->codes->len; i++) {
        const Code *code = evidence_code(evidence, i);
        Estimate own = evidence_estimate(evidence, i);
        double bound = 1 - exp(own.value - BOUND_DEVIATIONS * own.error);
        double takes = code->beside.total ? (double)code->beside.own / code->beside.total : 0;
        if (own.count > 0 && !code->failed)
            largest = fmax(largest, fmin(bound, fmax(takes, evidence->scale)));
    }
    return largest;
}

static void method_count_subsets(MethodResult *method)
{
    g_autoptr(Changes) cses = study_without_cses(method->study);
    guint64 judged = 0;
    for (guint i = 0; i < method->experiments->len; i++) {
        const ExperimentResult *result = result_experiment(method, i);
        judged += result->has_mask &&
                  (result->experiment->outcome != OUTCOME_OK || !isnan(result->ratio.ratio));
    }
    method->cses = changes_count(cses);
    method->exhaustive =
        method->cses > 0 && method->cses < MASK_BITS && judged >> method->cses != 0;
}

static void method_note_unexplored(MethodResult *method)
{
    const WorkloadMethod *about = method->study->method;
    method->status = STATUS_SKIPPED;
    g_free(method->reason);
    for (guint i = 0; i < about->doubts->len; i++) {
        if (g_str_equal(about->doubts->items[i].code, DOUBT_NOT_EXPLORED)) {
            method->reason = g_strdup(about->doubts->items[i].text);
            return;
        }
    }
    method->reason =
        g_strdup_printf("The search did not reach %s. A larger --budget does.", about->name);
}

static MethodResult *method_result_new(const Exploration *exploration, guint index)
{
    const Study *study = exploration_study(exploration, index);
    Evidence *evidence = evidence_new(study, exploration->goal);
    MethodResult *method = g_new(MethodResult, 1);
    *method = (MethodResult){
        .study = study,
        .evidence = evidence,
        .status = exploration->status,
        .reason = g_strdup(exploration->reason),
        .experiments = g_array_new(false, false, sizeof(ExperimentResult)),
        .confirmations = g_array_new(false, false, sizeof(ConfirmationResult)),
        .best = {.experiment = DEFAULT_EXPERIMENT, .ratio = {1, 1, 1}},
        .codes = evidence->codes->len,
        .default_cost = sample_median((const double *)evidence->default_costs->data,
                                      evidence->default_costs->len),
        .noise = evidence->noises[evidence->gauge].judged > 0 ? evidence->noise : NAN,
        .too_small = NO_EXPERIMENT,
        .undetected = NAN,
        .perf_score_correlation = NAN,
        .doubts = doubts_new(),
    };
    g_array_set_clear_func(method->experiments, experiment_result_clear);
    if (exploration->status == STATUS_EXPLORED && exploration->studies->len > 1 &&
        study->experiments->len == 0)
        method_note_unexplored(method);
    method_add_experiments(method);
    method_add_confirmations(method, exploration, index);
    method_count_subsets(method);
    g_autoptr(Model) model = model_new(evidence);
    method->unconfirmed = nominee_choose(exploration, index, evidence, model);
    if (exploration->goal == GOAL_SPEED && evidence->blocks > 0) {
        method_compare_codes(method);
        method->undetected =
            evidence->scale < 1 ? sampled_undetected(evidence) : method_undetected(method, model);
    }
    return method;
}

static const Confirmation *latest_joint(const Exploration *exploration)
{
    for (guint i = exploration->confirmations->len; i-- > 0;)
        if (confirmation_study(exploration->confirmations->pdata[i]) == CONFIRMATION_JOINT)
            return exploration->confirmations->pdata[i];
    return NULL;
}

/* A lone winner was confirmed on the whole workload already. Where there is no winner, or several
 * that have not won together, the attempt at that is what there is to tell. */
static void result_combine(Result *result)
{
    const Confirmation *best = exploration_best(result->exploration), *together = best;
    guint winners = 0;
    for (guint i = 0; i < result->methods->len; i++)
        winners += result_method(result, i)->verdict != VERDICT_NONE;
    if (!best || (winners > 1 && confirmation_study(best) != CONFIRMATION_JOINT))
        together = latest_joint(result->exploration);
    if (!together || result->methods->len < 2)
        return;
    result->combined = confirmation_result(together);
    if (together == best)
        result->combined_verdict = goal_verdict(result->exploration->goal);
}

static void result_weigh_nominees(Result *result)
{
    double weight = 0;
    for (guint i = 0; i < result->methods->len; i++)
        weight += nominee_weight(result_method(result, i)->evidence,
                                 result_method(result, i)->unconfirmed);
    for (guint i = 0; weight < 1 && i < result->methods->len; i++) {
        MethodResult *method = result_method(result, i);
        method->too_small = method->unconfirmed;
        method->unconfirmed = NO_EXPERIMENT;
    }
}

Result *result_derive(Exploration *exploration)
{
    Result *result = g_new0(Result, 1);
    exploration_bar_unsafe(exploration);
    result->exploration = exploration;
    result->methods = g_ptr_array_new_with_free_func(method_result_free);
    for (guint i = 0; i < exploration->studies->len; i++)
        g_ptr_array_add(result->methods, method_result_new(exploration, i));
    result_weigh_nominees(result);
    result_combine(result);
    return result;
}

void result_free(Result *result)
{
    if (!result)
        return;
    g_ptr_array_unref(result->methods);
    exploration_free(result->exploration);
    g_free(result->conclusion);
    g_free(result);
}

void result_find_effects(Result *result)
{
    for (guint i = 0; i < result->methods->len; i++)
        if (!result_method(result, i)->effects)
            result_method(result, i)->effects = effects_find(result_method(result, i)->evidence);
}

static bool experiment_load_listing(Result *result, Store *store, guint method, guint index,
                                    GError **error)
{
    ExperimentResult *experiment = result_experiment(result_method(result, method), index);
    if (experiment->listing)
        return true;
    GError *failure = NULL;
    g_autoptr(GBytes) blob = exploration_load_listing(store, result->exploration->id, method,
                                                      experiment->experiment->code_hash, &failure);
    if (blob)
        experiment->listing = listing_load(blob, &failure);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

bool result_load_listings(Result *result, Store *store, guint method, guint experiment,
                          GError **error)
{
    return experiment_load_listing(result, store, method, DEFAULT_EXPERIMENT, error) &&
           experiment_load_listing(result, store, method, experiment, error);
}

const MethodResult *result_best_method(const Result *result)
{
    const MethodResult *best = NULL;
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        if (!best || method->best.ratio.ratio < best->best.ratio.ratio)
            best = method;
    }
    return best;
}

char *result_changes_text(const MethodResult *method, guint experiment)
{
    guint count;
    const guint *items =
        changes_items(study_experiment(method->study, experiment)->changes, &count);
    GString *text = g_string_new(count ? NULL : "default");
    for (guint i = 0; i < count; i++) {
        if (i > 0)
            g_string_append(text, "; ");
        g_string_append(text, study_decision(method->study, items[i])->label);
    }
    return g_string_free(text, false);
}

const char *verdict_name(Verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "none",
        [VERDICT_FASTER] = "faster",
        [VERDICT_SMALLER] = "smaller",
    };
    return names[verdict];
}
