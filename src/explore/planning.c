#include "explore/planning.h"

#include "explore/substitute.h"
#include "stats/spell.h"

static PlanWinner entry_for(const Result *result, const MethodResult *method,
                            const Variant *variant, Ratio ratio)
{
    return (PlanWinner){
        .method = method->study->method->name,
        .target = method->study->method->plan_target,
        .variant = variant,
        .decisions = method->study->decisions,
        .benchmark = result->exploration->name,
        .goal = goal_name(result->exploration->goal),
        .ratio = ratio.ratio,
        .ratio_low = ratio.low,
        .ratio_high = ratio.high,
    };
}

/* Whether fresh processes ruled out any gain. Failing to show one rules out nothing. */
static bool has_no_gain(const MethodResult *method, guint experiment)
{
    for (guint i = 0; i < method->confirmations->len; i++) {
        const ConfirmationResult *each =
            &g_array_index(method->confirmations, ConfirmationResult, i);
        if (each->experiment == (int)experiment && each->confirmation->state == CONFIRMATION_LOST &&
            each->ratio.low >= 1)
            return true;
    }
    return false;
}

static bool experiment_is_harmful(const Experiment *experiment)
{
    return experiment->outcome == OUTCOME_CRASHED || experiment->outcome == OUTCOME_MISCOMPILED;
}

static void drop_disproved(const Result *result, const MethodResult *method, Plan *plan,
                           Doubts *notes)
{
    for (guint i = DEFAULT_EXPERIMENT + 1; i < method->experiments->len; i++) {
        const Experiment *experiment = study_experiment(method->study, i);
        bool harmful = experiment_is_harmful(experiment);
        g_autoptr(Variant) variant =
            harmful || has_no_gain(method, i) ? variant_parse(experiment->variant, NULL) : NULL;
        PlanWinner loser = entry_for(result, method, variant, (Ratio){0});
        /* Harm counts wherever it was seen, and the lack of a gain only where the gain was. */
        if (harmful)
            loser.benchmark = loser.goal = NULL;
        if (variant && plan_drop(plan, &loser))
            doubts_add(notes, "plan-entry-disproved",
                       "dropped the plan's entry for %s: it is experiment %u, which %s.",
                       loser.method, i, harmful ? "harmed the program" : "gains nothing now");
    }
}

static Variant *winner_variant(const MethodResult *method, GError **error)
{
    return variant_parse(study_experiment(method->study, method->best.experiment)->variant, error);
}

bool winner_plan(const Result *result, const MethodResult *method, Plan *plan, GError **error)
{
    g_autoptr(Variant) variant = winner_variant(method, error);
    PlanWinner winner = entry_for(result, method, variant, method->best.ratio);
    return variant && plan_add(plan, &winner, error);
}

const ExperimentResult *patched_experiment(const MethodResult *method)
{
    const ExperimentResult *winner = result_experiment(method, method->best.experiment),
                           *best = NULL;
    for (guint i = 0; i < method->experiments->len; i++) {
        const ExperimentResult *each = result_experiment(method, i);
        if (each->confirmed && experiment_is_patchable(method->study, i) &&
            (!best || each->ratio.ratio < best->ratio.ratio))
            best = each;
    }
    return best && !experiment_is_patchable(method->study, winner->index) ? best : winner;
}

static void winner_add_to_patch(const MethodResult *method, Patch *patch)
{
    const ExperimentResult *chosen = patched_experiment(method);
    guint count;
    const guint *items = changes_items(chosen->experiment->changes, &count);
    for (guint i = 0; i < count; i++)
        patch_add(patch, study_decision(method->study, items[i]), method->study->method->name);
    if ((int)chosen->index == method->best.experiment)
        return;
    PatchPart *part = g_ptr_array_index(patch->parts, patch->parts->len - 1);
    g_autofree char *note = part->note;
    part->note = g_strdup_printf("%s No patch makes the winner, so this is experiment %u, "
                                 "confirmed at %s.",
                                 note, chosen->index, spell_ratio(chosen->ratio).text);
}

Patch *winner_patch(const MethodResult *method)
{
    Patch *patch = patch_new();
    winner_add_to_patch(method, patch);
    return patch;
}

void result_patch(const Result *result, const Plan *winners, Patch *patch)
{
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        g_autoptr(Variant) variant =
            method->verdict != VERDICT_NONE ? winner_variant(method, NULL) : NULL;
        PlanWinner winner = entry_for(result, method, variant, method->best.ratio);
        if (variant && plan_has(winners, &winner))
            winner_add_to_patch(method, patch);
    }
}

bool result_plan(const Result *result, Plan *winners, Plan *earlier, Doubts *notes, GError **error)
{
    /* Of winners that were not confirmed together, only the best is kept. */
    const MethodResult *only =
        result->combined_verdict == VERDICT_NONE ? result_best_method(result) : NULL;
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        plan_renew_keys(earlier, method->study->method->plan_target);
        drop_disproved(result, method, earlier, notes);
        if (method->verdict != VERDICT_NONE && (!only || method == only) &&
            !winner_plan(result, method, winners, error))
            return false;
    }
    return true;
}

/* Fresh processes overrule the search, if they say anything. */
static Ratio experiment_ratio(const MethodResult *method, guint experiment)
{
    Ratio ratio = result_experiment(method, experiment)->ratio;
    for (guint i = 0; i < method->confirmations->len; i++) {
        const ConfirmationResult *each =
            &g_array_index(method->confirmations, ConfirmationResult, i);
        if (each->experiment == (int)experiment && ratio_verdict(each->ratio) != RATIO_UNCLEAR)
            ratio = each->ratio;
    }
    return ratio;
}

static void experiment_veto(const Result *result, const MethodResult *method, guint index,
                            Plan *winners, Plan *earlier, Doubts *notes)
{
    const Experiment *experiment = study_experiment(method->study, index);
    Ratio ratio = experiment_ratio(method, index);
    bool harmful = experiment_is_harmful(experiment);
    if (!harmful && ratio_verdict(ratio) != RATIO_SLOWER)
        return;
    g_autoptr(Variant) variant = variant_parse(experiment->variant, NULL);
    PlanWinner loser = entry_for(result, method, variant, ratio);
    loser.benchmark = NULL;
    loser.goal = harmful ? NULL : loser.goal;
    if (!variant || !plan_drop(winners, &loser))
        return;
    plan_drop(earlier, &loser);
    g_autofree char *harm = harmful ? g_strdup("harmed the program")
                                    : g_strdup_printf("cost %.2fx the default", ratio.ratio);
    doubts_add(notes, "plan-entry-harms-another",
               "left out the winner for %s: on %s it is experiment %u, which %s. "
               "For a plan that suits one benchmark, explore that one alone.",
               loser.method, result->exploration->name, index, harm);
}

void result_veto(const Result *result, Plan *winners, Plan *earlier, Doubts *notes)
{
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        for (guint j = DEFAULT_EXPERIMENT + 1; j < method->experiments->len; j++)
            experiment_veto(result, method, j, winners, earlier, notes);
    }
}
