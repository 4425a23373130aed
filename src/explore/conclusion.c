#include "explore/conclusion.h"

#include "explore/confirm.h"
#include "explore/storage.h"
#include "stats/shape.h"
#include "stats/spell.h"
#include "wire/steering.h"

#include <math.h>

/* Past this, "a gain would have shown" says nothing of use. */
static const double GREATEST_USEFUL_BOUND = 0.25;
/* A confirmed ratio this far outside the search's interval deserves a word. */
static const double DISAGREEMENT = 1.15;
/* A few void variants are usual: one change can take away what another was to change. */
enum {
    NOTABLE_VOIDS_ONE_IN = 4
};

static const char *cost_name(Goal goal)
{
    return goal == GOAL_SIZE ? "code size" : "time";
}

static void doubt_default_slices(MethodResult *method)
{
    const GArray *costs = method->evidence->default_costs;
    Modes modes = modes_find((const double *)costs->data, costs->len);
    Drift drift = drift_find((const double *)costs->data, costs->len);
    if (modes.found)
        doubts_add(
            method->doubts, "two-modes",
            "The default's slices fall into two modes, %.0f%% apart, which hides small effects.",
            100 * (modes.high / modes.low - 1));
    if (drift.found)
        doubts_add(method->doubts, "drift",
                   "The default drifted to %.3fx during the search. Pairing cancels a slow drift.",
                   drift.ratio);
}

static void doubt_confirmed_modes(MethodResult *method, const Confirmation *confirmation)
{
    g_autofree double *costs = g_new(double, confirmation->pairs->len);
    for (guint i = 0; i < confirmation->pairs->len; i++)
        costs[i] = g_array_index(confirmation->pairs, Pair, i).default_cost;
    Modes modes = modes_find(costs, confirmation->pairs->len);
    if (modes.found)
        doubts_add(method->doubts, "two-modes",
                   "Fresh processes with the default code fall into two modes, %.0f%% apart.",
                   100 * (modes.high / modes.low - 1));
}

static const char *how_to_go_on(const Exploration *exploration)
{
    return exploration_is_attached(exploration) ? "Try a larger --budget."
                                                : "A larger --budget continues with it.";
}

static void doubt_confirmation(MethodResult *method, const Exploration *exploration,
                               const ConfirmationResult *result)
{
    const Confirmation *confirmation = result->confirmation;
    bool won_with_others =
        confirmation->state != CONFIRMATION_WON && method->best.experiment == result->experiment;
    if (won_with_others ||
        study_experiment(method->study, result->experiment)->outcome == OUTCOME_MISCOMPILED)
        return;
    Ratio searched = result_experiment(method, result->experiment)->search_ratio;
    g_autofree char *evidence = confirmation_evidence(exploration, confirmation);
    if (confirmation->state == CONFIRMATION_OPEN)
        doubts_add(
            method->doubts, "few-runs",
            "Experiment %d showed %.3fx in the search, but %s (%s) are too few to decide. %s",
            result->experiment, searched.ratio, evidence, spell_ratio(result->ratio).text,
            how_to_go_on(exploration));
    else if (confirmation->state == CONFIRMATION_LOST)
        doubts_add(method->doubts, "not-confirmed",
                   "Experiment %d showed %.3fx in the search, but %s.", result->experiment,
                   searched.ratio,
                   confirmation->detail ? confirmation->detail : "was not confirmed");
    else if (result->ratio.low > searched.high * DISAGREEMENT ||
             result->ratio.high * DISAGREEMENT < searched.low)
        doubts_add(method->doubts, "confirmation-differs",
                   "Experiment %d showed %.3fx under the pinned profile and %.3fx in fresh "
                   "processes. Trust the second.",
                   result->experiment, searched.ratio, result->ratio.ratio);
    doubt_confirmed_modes(method, confirmation);
}

/* A plan's target is FILE:KEY:RUNTIME:BUILD-ID, and an identity MVID:TOKEN and more. */
static void doubt_miscompile(MethodResult *method, const Exploration *exploration, guint index)
{
    const WorkloadMethod *about = method->study->method;
    const Experiment *experiment = study_experiment(method->study, index);
    g_autofree char *changes = result_changes_text(method, index);
    g_auto(GStrv) target = g_strsplit(about->plan_target ? about->plan_target : "", ":", -1);
    bool known = g_strv_length(target) >= 4;
    g_autofree char *selector = g_strdelimit(g_strdup(about->identity), ":", '.');
    doubts_add(method->doubts, "miscompile",
               "Experiment %u is a miscompile. That is a bug in the JIT, unless the program acts "
               "on its own timings there: %s.",
               index, experiment->detail ? experiment->detail : "the program behaved differently");
    doubts_add(method->doubts, "miscompile-facts",
               "For a bug report on experiment %u: %s at %s, in %s, with %s. .NET %s, JIT build "
               "%s, on %s.",
               index, about->name, about->tier, known ? target[0] : "memory", changes,
               known ? target[2] : "unknown", known ? target[3] : "unknown", exploration->machine);
    doubts_add(method->doubts, "miscompile-steps",
               "`jitscope show --id %" G_GINT64_FORMAT
               " --experiment %u` has both listings. To repeat it, "
               "run the program under `jitscope record` with " STEERING_VARIABLE
               "=" STEERING_VERSION "/method=%.41s,%s",
               exploration->id, index, selector, experiment->variant);
}

static bool has_been_tried(const MethodResult *method, const Exploration *exploration)
{
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        for (guint study = 0; study < exploration->studies->len; study++) {
            int experiment = confirmation_experiment(confirmation, study);
            if (exploration_study(exploration, study) == method->study &&
                experiment != NO_EXPERIMENT &&
                (experiment == method->unconfirmed || confirmation->state != CONFIRMATION_LOST))
                return true;
        }
    }
    return false;
}

static void doubt_too_small(MethodResult *method)
{
    const ExperimentResult *nominee = result_experiment(method, method->too_small);
    g_autofree char *changes = result_changes_text(method, method->too_small);
    doubts_add(
        method->doubts, "too-small",
        "Experiment %d (%s) showed %s for the method itself in the search. That is %.1f%% of "
        "the whole, too little to confirm.",
        method->too_small, changes, spell_ratio(nominee->method_ratio).text,
        100 * (1 - nominee->search_ratio.ratio));
}

static void method_doubt(MethodResult *method, const Exploration *exploration)
{
    if (exploration->status == STATUS_EXPLORED && exploration->budget == 0)
        doubts_add(method->doubts, "unfinished", "The search has not run to its end.%s",
                   exploration_is_attached(exploration) ? "" : " The same command resumes it.");
    guint crashes = method->failures;
    for (guint i = 0; i < method->experiments->len; i++) {
        if (study_experiment(method->study, i)->outcome == OUTCOME_MISCOMPILED) {
            doubt_miscompile(method, exploration, i);
            crashes--;
        }
    }
    if (crashes > 0)
        doubts_add(method->doubts, "variants-crashed",
                   "%u of the variants crashed or hung the program, which may be a bug in the JIT.",
                   crashes);
    if (method->voids * NOTABLE_VOIDS_ONE_IN > method->experiments->len)
        doubts_add(
            method->doubts, "variants-void",
            "%u of the variants could not be applied or timed. The CSV's Detail column says why.",
            method->voids);
    for (guint i = 0; i < method->confirmations->len; i++)
        doubt_confirmation(method, exploration,
                           &g_array_index(method->confirmations, ConfirmationResult, i));
    if (method->unconfirmed != NO_EXPERIMENT && !has_been_tried(method, exploration))
        doubts_add(method->doubts, "not-confirmed",
                   "Experiment %d showed %.3fx in the search, but has had no confirmation. A "
                   "larger --budget gives it one.",
                   method->unconfirmed,
                   result_experiment(method, method->unconfirmed)->search_ratio.ratio);
    if (method->too_small != NO_EXPERIMENT && method->verdict == VERDICT_NONE)
        doubt_too_small(method);
    doubts_merge(method->doubts, exploration->doubts);
    doubts_merge(method->doubts, method->study->method->doubts);
    doubt_default_slices(method);
}

static char *winner_sentence(const MethodResult *method, const Exploration *exploration)
{
    g_autofree char *changes = result_changes_text(method, method->best.experiment);
    bool together = confirmation_study(method->best.confirmation) == CONFIRMATION_JOINT;
    return g_strdup_printf("%s the %s, confirmed in %s, by %s in %s: %s.",
                           spell_ratio(method->best.ratio).text, cost_name(exploration->goal),
                           confirmation_place(exploration),
                           together ? "other methods' winners and this" : "this",
                           method->study->method->name, changes);
}

static bool has_unsafe_nominee(const MethodResult *method)
{
    for (guint i = 0; i < method->confirmations->len; i++) {
        int nominee = g_array_index(method->confirmations, ConfirmationResult, i).experiment;
        if (experiment_trust(method->study, nominee) != TRUST_SAFE)
            return true;
    }
    return false;
}

static char *no_winner_sentence(const MethodResult *method, Goal goal)
{
    const char *name = method->study->method->name;
    const char *better = goal == GOAL_SIZE ? "smaller" : "faster";
    guint variants = method->judged;
    if (variants == 0)
        return g_strdup_printf("No variant of %s was measured%s.", name,
                               method->voids + method->failures > 0 ? ""
                                                                    : " before the budget ended");
    if (method->codes == 1 && method->failures == 0)
        return g_strdup_printf(
            "None of the %u variants tried gave %s other code than the default's.", variants, name);
    if (has_unsafe_nominee(method))
        return g_strdup_printf("None of the %u variants of %s is both safe and confirmed as %s.",
                               variants, name, better);
    if (method->confirmations->len > 0 || method->unconfirmed != NO_EXPERIMENT)
        return g_strdup_printf("None of the %u variants of %s was confirmed as %s.", variants, name,
                               better);
    if (goal == GOAL_SIZE)
        return g_strdup_printf("None of the %u variants of %s is smaller than the default.",
                               variants, name);
    if (method->undetected <= GREATEST_USEFUL_BOUND)
        return g_strdup_printf(
            "None of the %u variants of %s is faster, and a gain over %.0f%% would have shown.",
            variants, name, fmax(ceil(100 * method->undetected), 1));
    return g_strdup_printf(
        "None of the %u variants of %s proved faster, but the timings were too few or too noisy "
        "to rule that out.",
        variants, name);
}

static char *status_sentence(Status status, const char *reason)
{
    return g_strdup_printf("%s: %s", status == STATUS_FAILED ? "Failed" : "Skipped",
                           reason ? reason : "");
}

static void method_conclude(MethodResult *method, const Exploration *exploration)
{
    if (method->status == STATUS_EXPLORED && method->experiments->len > 0 &&
        method->study->offered == 0) {
        method->status = STATUS_SKIPPED;
        g_free(method->reason);
        method->reason =
            g_strdup_printf("%s has no decision of the kinds being varied. Try other kinds "
                            "with --vary, or another method with --method.",
                            method->study->method->name);
    }
    method_doubt(method, exploration);
    if (method->verdict != VERDICT_NONE)
        method->conclusion = winner_sentence(method, exploration);
    else if (method->status != STATUS_EXPLORED)
        method->conclusion = status_sentence(method->status, method->reason);
    else
        method->conclusion = no_winner_sentence(method, exploration->goal);
}

const ConfirmationResult *result_win(const Result *result)
{
    const MethodResult *best = result_best_method(result);
    if (result->combined_verdict != VERDICT_NONE)
        return &result->combined;
    return best && best->verdict != VERDICT_NONE ? &best->best : NULL;
}

static bool doubts_hold(const Doubts *doubts, const Doubt *doubt)
{
    for (guint i = 0; i < doubts->len; i++)
        if (g_str_equal(doubts->items[i].text, doubt->text))
            return true;
    return false;
}

bool result_shares_doubt(const Result *result, const Doubt *doubt)
{
    for (guint i = 0; i < result->methods->len; i++)
        if (!doubts_hold(result_method(result, i)->doubts, doubt))
            return false;
    return true;
}

/* What the methods with no winner come to. */
typedef struct {
    guint methods, variants;
    guint unmeasured; /* further methods, of which no variant was */
    double share, undetected;
    bool undecided;
    const MethodResult *first;
} Rest;

static Rest rest_sum(const Result *result)
{
    Rest rest = {0};
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        if (method->verdict != VERDICT_NONE)
            continue;
        rest.unmeasured += method->judged == 0;
        if (method->judged == 0)
            continue;
        rest.first = rest.first ? rest.first : method;
        rest.methods++;
        rest.variants += method->judged;
        rest.share += method->study->method->share;
        rest.undetected = fmax(rest.undetected, method->undetected);
        for (guint j = 0; j < method->doubts->len; j++)
            rest.undecided |= g_str_equal(method->doubts->items[j].code, "few-runs");
        rest.undecided |=
            method->unconfirmed != NO_EXPERIMENT && !has_been_tried(method, result->exploration);
    }
    const Confirmation *joint = result->combined.confirmation;
    rest.undecided |= joint && joint->state == CONFIRMATION_OPEN;
    return rest;
}

static void rest_append_bound(GString *text, Rest rest, Goal goal)
{
    if (goal == GOAL_SIZE || rest.undecided)
        return;
    if (rest.undetected <= GREATEST_USEFUL_BOUND)
        g_string_append_printf(text, ", and a gain over %.0f%% of the whole would have shown",
                               fmax(ceil(100 * rest.undetected), 1));
    else
        g_string_append(text, ", but the timings were too few or too noisy to rule that out");
}

/* Of nominees that were tried together and have not won. */
static void joint_append(GString *text, const Result *result, const char *who)
{
    const Confirmation *joint = result->combined.confirmation;
    if (!joint || result->combined_verdict != VERDICT_NONE)
        return;
    g_autofree char *evidence = confirmation_evidence(result->exploration, joint);
    if (joint->state == CONFIRMATION_OPEN)
        g_string_append_printf(
            text, " %s were tried together, but %s (%s) are too few to decide. %s", who, evidence,
            spell_ratio(result->combined.ratio).text, how_to_go_on(result->exploration));
    else if (joint->detail)
        g_string_append_printf(text, " %s were tried together, but %s.", who, joint->detail);
}

static char *nothing_won_sentence(const Result *result)
{
    Rest rest = rest_sum(result);
    Goal goal = result->exploration->goal;
    if (result->exploration->status != STATUS_EXPLORED || rest.methods < 2)
        return g_strdup((rest.first ? rest.first : result_method(result, 0))->conclusion);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "None of the %u variants of %u methods %s %s", rest.variants,
                    rest.methods, rest.undecided ? "is confirmed yet as" : "proved",
                    goal == GOAL_SIZE ? "smaller" : "faster");
    rest_append_bound(text, rest, goal);
    g_string_append_c(text, '.');
    joint_append(text, result, "The best of several");
    return g_string_free(text, false);
}

static char *result_sentence(const Result *result)
{
    const Exploration *exploration = result->exploration;
    const ConfirmationResult *win = result_win(result);
    if (result->methods->len == 0)
        return status_sentence(exploration->status, exploration->reason);
    if (!win)
        return nothing_won_sentence(result);
    if (confirmation_study(win->confirmation) == CONFIRMATION_JOINT)
        return g_strdup_printf(
            "%s the %s with the winners of several methods together, confirmed in %s.",
            spell_ratio(win->ratio).text, cost_name(exploration->goal),
            confirmation_place(exploration));
    GString *text = g_string_new(result_best_method(result)->conclusion);
    joint_append(text, result, "The winners of several methods");
    return g_string_free(text, false);
}

/* How many of the default's decisions no experiment has taken. */
static guint untried_count(const Study *study)
{
    g_autofree bool *taken = g_new0(bool, study->decisions->len);
    for (guint i = 0; i < study->experiments->len; i++) {
        guint count;
        const guint *items = changes_items(study_experiment(study, i)->changes, &count);
        for (guint j = 0; j < count; j++)
            taken[items[j]] = true;
    }
    guint untried = 0;
    for (guint i = 0; i < study->offered; i++)
        untried += !taken[i] && study_decision(study, i)->trust != TRUST_WITHDRAWN;
    return untried;
}

char *result_coverage(const Result *result)
{
    Rest rest = rest_sum(result);
    guint variants = 0, methods = 0, offered = 0, untried = 0;
    double share = 0;
    for (guint i = 0; i < result->methods->len; i++) {
        const MethodResult *method = result_method(result, i);
        variants += method->judged;
        methods += method->judged > 0;
        offered += method->judged > 0 ? method->study->offered : 0;
        untried += method->judged > 0 ? untried_count(method->study) : 0;
        share += method->judged > 0 ? method->study->method->share : 0;
    }
    if (methods == 0)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "Tried %u variant%s of %u method%s, with %.0f%% of the samples, in %.0f s.",
                    variants, variants == 1 ? "" : "s", methods, methods == 1 ? "" : "s",
                    100 * fmin(share, 1), result->exploration->spent);
    if (untried > 0 && !result_win(result))
        g_string_append_printf(text, " A larger --budget goes on with %u untried of %u decisions.",
                               untried, offered);
    if (result_win(result) && rest.methods > 0) {
        g_string_append_printf(text, " The other %s no winner",
                               rest.methods == 1 ? "has" : "methods have");
        rest_append_bound(text, rest, result->exploration->goal);
        g_string_append_c(text, '.');
    }
    if (result_win(result))
        joint_append(text, result, "The winners");
    if (rest.unmeasured > 0)
        g_string_append_printf(text, " No variant was measured of %u more.", rest.unmeasured);
    return g_string_free(text, false);
}

Result *result_new(Exploration *exploration)
{
    Result *result = result_derive(exploration);
    for (guint i = 0; i < result->methods->len; i++)
        method_conclude(result_method(result, i), exploration);
    result->conclusion = result_sentence(result);
    return result;
}

Result *result_load(Store *store, gint64 id, GError **error)
{
    Exploration *exploration = exploration_load(store, id, LOAD_TO_REPORT, error);
    return exploration ? result_new(exploration) : NULL;
}

void suite_tally_add(SuiteTally *tally, const Result *result)
{
    const MethodResult *best = result_best_method(result);
    bool explored = false;
    for (guint i = 0; i < result->methods->len; i++)
        explored |= result_method(result, i)->status == STATUS_EXPLORED;
    if (result->exploration->status == STATUS_FAILED) {
        tally->failed++;
    } else if (!explored) {
        tally->skipped++;
    } else {
        tally->explored++;
        tally->winners += best->verdict != VERDICT_NONE;
        tally->logarithms +=
            log(result->combined_verdict != VERDICT_NONE ? result->combined.ratio.ratio
                                                         : best->best.ratio.ratio);
    }
}

double suite_geometric_mean(const SuiteTally *tally)
{
    return tally->explored ? exp(tally->logarithms / tally->explored) : NAN;
}

char *suite_conclusion(const SuiteTally *tally)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "A winner was confirmed in %u of %u explored benchmarks", tally->winners,
                    tally->explored);
    if (tally->winners > 0)
        g_string_append_printf(text, ", for a geometric mean of %.3fx over them all",
                               suite_geometric_mean(tally));
    if (tally->skipped > 0)
        g_string_append_printf(text, "; %u skipped", tally->skipped);
    if (tally->failed > 0)
        g_string_append_printf(text, "; %u failed", tally->failed);
    g_string_append_c(text, '.');
    return g_string_free(text, false);
}
