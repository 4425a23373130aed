#include "explore/leads/proof.h"

#include "host/format.h"
#include "stats/spell.h"

#include <math.h>

typedef struct {
    const Leads *leads;
    const Finding *finding;
    GStringChunk *strings;
} Prover;

/* What the experiments that a finding points at came to. */
typedef struct {
    guint tried, inert;
    const MethodResult *method; /* of the best; NULL if none was measured */
    const ExperimentResult *best;
} Outcomes;

/* How many of an experiment's changes the finding points at. */
static guint changes_pointed_at(const Prover *prover, const Study *study, guint experiment)
{
    guint count, pointed = 0;
    const guint *items = changes_items(study_experiment(study, experiment)->changes, &count);
    for (guint i = 0; i < count; i++) {
        bool any = false;
        for (guint j = 0; j < prover->leads->items->len; j++)
            any |= leads_at(prover->leads, j)->finding == prover->finding &&
                   lead_points_at(leads_at(prover->leads, j), study->method->identity,
                                  study_decision(study, items[i]));
        pointed += any;
    }
    return pointed;
}

static bool is_all_its_own(const Prover *prover, const Study *study, guint experiment)
{
    return changes_pointed_at(prover, study, experiment) ==
           changes_count(study_experiment(study, experiment)->changes);
}

G_GNUC_PRINTF(2, 3) static const char *text_keep(const Prover *prover, const char *format, ...)
{
    g_autofree char *text = FORMAT_ARGUMENTS(format);
    return g_string_chunk_insert(prover->strings, text);
}

static const char *changes_keep(const Prover *prover, const MethodResult *method, guint experiment)
{
    g_autofree char *text = result_changes_text(method, experiment);
    return g_string_chunk_insert(prover->strings, text);
}

/* A winner may also hold the changes of other findings, and then the figure is theirs too. */
static Proof proof_by_win(const Prover *prover, const MethodResult *method,
                          const ConfirmationResult *win)
{
    guint experiment = (guint)win->experiment;
    bool shared = confirmation_study(win->confirmation) == CONFIRMATION_JOINT ||
                  !is_all_its_own(prover, method->study, experiment);
    Proof proof = {PROOF_FASTER, win->ratio, shared, changes_keep(prover, method, experiment)};
    proof.text = text_keep(prover, "%s for the whole program%s, in fresh processes: %s.",
                           spell_ratio(proof.ratio).text,
                           shared ? ", together with other findings" : "", proof.changes);
    return proof;
}

static void outcomes_add(Outcomes *outcomes, const Prover *prover, const MethodResult *method)
{
    for (guint i = DEFAULT_EXPERIMENT + 1; i < method->experiments->len; i++) {
        const ExperimentResult *each = result_experiment(method, i);
        if (!is_all_its_own(prover, method->study, i))
            continue;
        bool inert = each->same_code_as == DEFAULT_EXPERIMENT;
        outcomes->inert += inert;
        if (inert || isnan(each->ratio.ratio) || each->experiment->outcome != OUTCOME_OK)
            continue;
        outcomes->tried++;
        if (!outcomes->best || each->ratio.ratio < outcomes->best->ratio.ratio) {
            outcomes->best = each;
            outcomes->method = method;
        }
    }
}

/* The search's figure flatters its best, so only fresh processes give one. */
static Proof proof_without_winner(const Prover *prover, const Outcomes *outcomes)
{
    const MethodResult *method = outcomes->method;
    guint index = outcomes->best->index;
    Proof proof = {PROOF_NO_GAIN, {NAN, NAN, NAN}, false, changes_keep(prover, method, index)};
    bool open = method->unconfirmed == (int)index;
    for (guint i = 0; i < method->confirmations->len; i++) {
        const ConfirmationResult *each =
            &g_array_index(method->confirmations, ConfirmationResult, i);
        if (each->experiment == (int)index && each->confirmation->state == CONFIRMATION_WON)
            return proof_by_win(prover, method, each);
        if (each->experiment == (int)index) {
            proof.ratio = each->ratio;
            open = each->confirmation->state == CONFIRMATION_OPEN;
        }
    }
    if (open && !isnan(proof.ratio.ratio))
        proof.text = text_keep(prover, "undecided at %s, so raise --budget: %s.",
                               spell_ratio(proof.ratio).text, proof.changes);
    else if (open)
        proof.text = text_keep(prover, "undecided, so raise --budget: %s.", proof.changes);
    else if (!isnan(proof.ratio.ratio))
        proof.text = text_keep(prover, "no gain confirmed, at %s in fresh processes: %s.",
                               spell_ratio(proof.ratio).text, proof.changes);
    else
        proof.text = text_keep(prover, "no gain confirmed in %u experiment%s, such as: %s.",
                               outcomes->tried, outcomes->tried == 1 ? "" : "s", proof.changes);
    proof.verdict = open ? PROOF_UNDECIDED : PROOF_NO_GAIN;
    return proof;
}

static Proof proof_find(const Prover *prover, const Result *result)
{
    Outcomes outcomes = {0};
    const MethodResult *winner = NULL;
    for (guint i = 0; result && i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        outcomes_add(&outcomes, prover, method);
        if (method->verdict != VERDICT_NONE &&
            changes_pointed_at(prover, method->study, (guint)method->best.experiment) > 0 &&
            (!winner || method->best.ratio.ratio < winner->best.ratio.ratio))
            winner = method;
    }
    if (winner)
        return proof_by_win(prover, winner, &winner->best);
    if (outcomes.best)
        return proof_without_winner(prover, &outcomes);
    bool unfinished = result && result->exploration->status == STATUS_FAILED;
    return (Proof){PROOF_UNTRIED,
                   {NAN, NAN, NAN},
                   .text = unfinished ? "the experiments failed."
                           : outcomes.inert
                               ? "the decisions that it points at leave the code as it is."
                               : "no decision of the JIT's that it points at was on offer."};
}

void proofs_give(Explanation *explanation, const Leads *leads, const Result *result)
{
    for (guint i = 0; i < explanation->findings->len; i++) {
        Finding *finding = explanation->findings->pdata[i];
        finding->proof = proof_find(&(Prover){leads, finding, explanation->strings}, result);
    }
    for (guint i = 0; result && i < result->methods->len; i++)
        if (result_method(result, i)->verdict != VERDICT_NONE)
            doubts_merge(explanation->doubts, result_method(result, i)->doubts);
}
