/* A confirmation's share of the error is spent in two halves. One goes to an interval that may be
 * looked at after every pair, which settles plain wins early. The other goes to a single ordinary
 * test when the time first runs out, which finds smaller gains. */
#include "explore/confirm.h"

#include "explore/evidence.h"
#include "stats/sample.h"
#include "wire/settings.h"

#include <math.h>
#include <string.h>

/* Two-sided, so false wins get half of it. */
static const double FAMILY_ALPHA = 0.02;
/* Of the pairs at each end, which a win's interval need not hold. */
static const double SPREAD_TAIL = 0.05;
static const double PLAIN_RATIO = 0.9;
static const double GRACE_SECONDS = 8;
/* A win that is known this closely needs no more pairs. */
static const double REFINED_MARGIN = 0.005;

enum {
    MOST_PAIRS = 60,
    LEAST_PAIRS_TO_LOSE = 4,
    REFINED_PAIRS = 12,
    LEAST_REFINING_PAIRS = 2,
    PAIRS_FOR_A_VOID = 8,
    CHECK_TRIES = 2
};

/* Where in memory a method lands differs from process to process, and can be worth a tenth of its
 * time. A user's build may always land one way, so the interval of the typical ratio is not enough.
 * A dozen pairs often leave the next one outside their range, so what they predict counts too.
 * Past half of the gain, though, the pairs' spread is taken for the machine's noise. */
static Ratio ratio_with_spread(Ratio ratio, const Confirmation *confirmation)
{
    guint count = confirmation->pairs->len;
    g_autofree double *ratios = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const Pair *pair = &g_array_index(confirmation->pairs, Pair, i);
        ratios[i] = pair->variant_cost / pair->default_cost;
    }
    double reach = 1 / sqrt(fmin(ratio.ratio, 1));
    Estimate estimate = confirmation_estimate(confirmation);
    double next = exp(estimate_margin(estimate, 2 * SPREAD_TAIL) * sqrt(count + 1));
    double low = fmin(sample_quantile(ratios, count, SPREAD_TAIL), ratio.ratio / next);
    double high = fmax(sample_quantile(ratios, count, 1 - SPREAD_TAIL), ratio.ratio * next);
    ratio.low = fmin(ratio.low, fmax(low, ratio.ratio / reach));
    ratio.high = fmax(ratio.high, fmin(high, ratio.ratio * reach));
    return ratio;
}

Ratio confirmation_ratio(const Confirmation *confirmation)
{
    Estimate estimate = confirmation_estimate(confirmation);
    if (confirmation->state != CONFIRMATION_WON)
        return evidence_ratio(estimate);
    bool stopped_early = confirmation->planned_look != confirmation->pairs->len;
    return ratio_with_spread(stopped_early ? estimate_ratio_anytime(estimate, 0.05)
                                           : evidence_ratio(estimate),
                             confirmation);
}

static bool exploration_has_doubt(const Exploration *exploration, const char *code)
{
    for (guint i = 0; i < exploration->doubts->len; i++)
        if (g_str_equal(exploration->doubts->items[i].code, code))
            return true;
    return false;
}

bool exploration_is_attached(const Exploration *exploration)
{
    return exploration_has_doubt(exploration, "same-process");
}

const char *confirmation_place(const Exploration *exploration)
{
    return exploration_is_attached(exploration) ? "new slices of the same process"
                                                : "fresh processes";
}

char *confirmation_evidence(const Exploration *exploration, const Confirmation *confirmation)
{
    return g_strdup_printf("%u %s%s", confirmation->pairs->len,
                           exploration_has_doubt(exploration, "paired-in-process") ? ""
                                                                                   : "pairs of ",
                           confirmation_place(exploration));
}

/* For the confirmation that follows all those before `end`, which may be NULL. Only one that might
 * have been a false win has used up a share: not a win, since the first false one is all that
 * counts, and not one that failed before its timings were looked at. */
static double alpha_before(const Exploration *exploration, const Confirmation *end)
{
    guint attempt = 1;
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const Confirmation *earlier = g_ptr_array_index(exploration->confirmations, i);
        if (earlier == end)
            break;
        attempt +=
            earlier->state == CONFIRMATION_OPEN ||
            (earlier->state == CONFIRMATION_LOST && earlier->pairs->len >= LEAST_PAIRS_TO_LOSE);
    }
    return alpha_for_look(alpha_for_each(FAMILY_ALPHA, exploration->family), attempt);
}

/* Where processes fall into two narrow modes, one pair in four has the variant in the fast one and
 * the default in the slow. A run of those looks like a precise gain, so it has to be rarer than
 * alpha. */
static guint least_pairs(double alpha)
{
    return (guint)ceil(log(alpha / 4) / log(0.25));
}

guint confirmation_least_pairs(const Exploration *exploration)
{
    return least_pairs(alpha_before(exploration, NULL));
}

/* Any byte is a gain. */
static bool ratio_wins(Ratio ratio, Goal goal)
{
    return goal == GOAL_SPEED ? ratio_verdict(ratio) == RATIO_FASTER : ratio.high < 1;
}

static guint same_code_count(const Confirmation *confirmation)
{
    guint count = 0;
    for (guint i = 0; i < confirmation->pairs->len; i++)
        count += g_array_index(confirmation->pairs, Pair, i).same_code ? 1 : 0;
    return count;
}

/* Voids may depend on the profile that a process happened to get, and so may the time. Dropping
 * many would compare the variant's lucky processes with all of the default's. */
static bool confirmation_is_sound(const Confirmation *confirmation)
{
    return confirmation->voids * PAIRS_FOR_A_VOID <= confirmation->pairs->len &&
           2 * same_code_count(confirmation) < confirmation->pairs->len;
}

static bool confirmation_wins(const Exploration *exploration, const Confirmation *confirmation)
{
    double alpha = alpha_before(exploration, confirmation);
    guint pairs = confirmation->pairs->len;
    Estimate estimate = confirmation_estimate(confirmation);
    if (pairs < least_pairs(alpha) || !confirmation_is_sound(confirmation))
        return false;
    return ratio_wins(estimate_ratio_anytime(estimate, alpha / 2), exploration->goal) ||
           (confirmation->planned_look == pairs &&
            ratio_wins(estimate_ratio(estimate, alpha / 2), exploration->goal) &&
            estimate_luck(estimate) <= alpha / 4);
}

static void confirmation_lose(Confirmation *confirmation, const char *why, const char *detail)
{
    confirmation->state = CONFIRMATION_LOST;
    g_free(confirmation->detail);
    confirmation->detail =
        detail && *detail ? g_strdup_printf("%s (%s)", why, detail) : g_strdup(why);
}

/* Giving up early can only lose a win, never make a false one, so it needs no share of the error.
 */
static bool confirmation_is_hopeless(const Exploration *exploration,
                                     const Confirmation *confirmation)
{
    guint pairs = confirmation->pairs->len;
    if (pairs < LEAST_PAIRS_TO_LOSE)
        return false;
    double best = estimate_ratio(confirmation_estimate(confirmation), 0.4).low;
    return pairs >= MOST_PAIRS || !ratio_wins((Ratio){best, best, best}, exploration->goal);
}

/* Of several, each is checked alone. None is at fault if the harm takes more than one. */
static bool members_blame(Trials *trials, const Confirmation *confirmation,
                          const Measurement *result, GError **error)
{
    for (guint i = 0; i < confirmation->experiments->len; i++) {
        Experiment *member = confirmation_member(trials->exploration, confirmation, i);
        Measurement own = *result;
        if (member && confirmation_study(confirmation) == CONFIRMATION_JOINT) {
            g_autoptr(GArray) alone =
                exploration_alone(trials->exploration, i, confirmation_experiment(confirmation, i));
            if (!trials_check(trials, alone, &own, error))
                return false;
        }
        if (member && outcome_is_failure(own.outcome))
            experiment_fail(member, own.outcome, own.detail);
    }
    return true;
}

static bool confirmation_blame(Trials *trials, Confirmation *confirmation,
                               const Measurement *result, GError **error)
{
    if (result->outcome == OUTCOME_MISCOMPILED)
        confirmation_lose(confirmation, "the JIT miscompiled it", result->detail);
    else
        confirmation_lose(confirmation,
                          result->outcome == OUTCOME_HUNG ? "a fresh process hung with it"
                                                          : "a fresh process crashed with it",
                          result->detail);
    return members_blame(trials, confirmation, result, error);
}

/* An unsafe change of a confirmation's variants, or NULL. */
static const Decision *unsafe_change(const Exploration *exploration,
                                     const Confirmation *confirmation)
{
    for (guint i = 0; i < exploration->studies->len; i++) {
        const Study *study = exploration_study(exploration, i);
        int experiment = confirmation_experiment(confirmation, i);
        guint count = 0;
        const guint *items =
            experiment == NO_EXPERIMENT
                ? NULL
                : changes_items(study_experiment(study, experiment)->changes, &count);
        for (guint j = 0; j < count; j++)
            if (study_decision(study, items[j])->trust != TRUST_SAFE)
                return study_decision(study, items[j]);
    }
    return NULL;
}

static void confirmation_bar(Confirmation *confirmation, const Decision *unsafe)
{
    g_autofree char *why = g_strdup_printf(
        "it is no winner, and in no plan: %s " SETTING_IS_UNSAFE "%s",
        strchr(unsafe->fingerprint, ':') + 1,
        unsafe->trust == TRUST_WITHDRAWN ? ". --fresh searches again with safe ones" : "");
    g_autofree char *held = g_strdup_printf("its gain held in fresh processes, at %.3fx",
                                            exp(confirmation_estimate(confirmation).value));
    confirmation_lose(confirmation, why, unsafe->trust == TRUST_WITHDRAWN ? NULL : held);
}

void exploration_bar_unsafe(Exploration *exploration)
{
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        const Decision *unsafe = unsafe_change(exploration, confirmation);
        if (unsafe &&
            (confirmation->state == CONFIRMATION_WON ||
             (confirmation->state == CONFIRMATION_OPEN && unsafe->trust == TRUST_WITHDRAWN)))
            confirmation_bar(confirmation, unsafe);
    }
}

/* The last step to a win. The confirmation stays open until it is over, in case it is cut short. */
static bool confirmation_check(Trials *trials, Confirmation *confirmation, GError **error)
{
    Measurement checked = {.outcome = OUTCOME_VOID};
    for (guint i = 0; i < CHECK_TRIES && checked.outcome == OUTCOME_VOID && !checked.is_refuted;
         i++)
        if (!trials_check(trials, confirmation->experiments, &checked, error))
            return false;
    const Decision *unsafe = unsafe_change(trials->exploration, confirmation);
    if (checked.outcome == OUTCOME_OK && unsafe)
        confirmation_bar(confirmation, unsafe);
    else if (checked.outcome == OUTCOME_OK)
        confirmation->state = CONFIRMATION_WON;
    else if (checked.is_refuted)
        confirmation_lose(confirmation, checked.detail, NULL);
    else if (checked.outcome == OUTCOME_VOID)
        confirmation_lose(confirmation, "its behaviour could not be checked", checked.detail);
    else
        return confirmation_blame(trials, confirmation, &checked, error);
    return true;
}

static bool confirmation_judge(Trials *trials, Confirmation *confirmation, GError **error)
{
    const Exploration *exploration = trials->exploration;
    guint pairs = confirmation->pairs->len;
    if (pairs >= MOST_PAIRS && confirmation->planned_look == 0)
        confirmation->planned_look = pairs;
    if (confirmation_wins(exploration, confirmation))
        return confirmation_check(trials, confirmation, error);
    g_autofree char *unconvinced =
        g_strdup_printf("%s did not bear out its gain", confirmation_place(exploration));
    if (pairs >= LEAST_PAIRS_TO_LOSE && 2 * same_code_count(confirmation) > pairs)
        confirmation_lose(confirmation,
                          "under the program's own profile it makes the default's code", NULL);
    else if (confirmation_is_hopeless(exploration, confirmation))
        confirmation_lose(confirmation, unconvinced, NULL);
    return true;
}

/* The others of a joint confirmation can go on without the member that spoils it. */
static void confirmation_note_void(Exploration *exploration, Confirmation *confirmation,
                                   const char *why, const Measurement *result, guint culprit)
{
    if (++confirmation->voids <= 2 + confirmation->pairs->len / PAIRS_FOR_A_VOID)
        return;
    confirmation_lose(confirmation, why, result->detail);
    if (culprit && confirmation_study(confirmation) == CONFIRMATION_JOINT)
        experiment_fail(confirmation_member(exploration, confirmation, culprit - 1), OUTCOME_VOID,
                        result->detail);
}

static bool confirmation_add_pair(Trials *trials, Confirmation *confirmation, GError **error)
{
    Measurement plain, varied;
    double start = trials_now(trials);
    if (!trials_pair(trials, NULL, confirmation->experiments, &plain, &varied, error))
        return false;
    if (plain.outcome != OUTCOME_OK) {
        confirmation_note_void(trials->exploration, confirmation,
                               "the default could not be timed in fresh processes", &plain,
                               plain.culprit);
    } else if (outcome_is_failure(varied.outcome)) {
        /* The check tells what the program said, and that the default does not do the same. */
        Measurement checked = {0};
        if (varied.outcome == OUTCOME_CRASHED &&
            !trials_check(trials, confirmation->experiments, &checked, error))
            return false;
        return confirmation_blame(trials, confirmation,
                                  checked.outcome == OUTCOME_MISCOMPILED ? &checked : &varied,
                                  error);
    } else if (varied.outcome != OUTCOME_OK) {
        confirmation_note_void(trials->exploration, confirmation,
                               "it did not hold under the program's own profile", &varied,
                               varied.culprit);
    } else {
        Pair pair = {
            .default_cost = plain.cost,
            .variant_cost = varied.cost,
            .same_code = plain.code_hash != 0 && plain.code_hash == varied.code_hash,
            .seconds = trials_now(trials) - start,
        };
        g_array_append_val(confirmation->pairs, pair);
        return confirmation->state == CONFIRMATION_WON ||
               confirmation_judge(trials, confirmation, error);
    }
    return true;
}

static double pair_seconds(const Confirmation *confirmation)
{
    double seconds = 0;
    for (guint i = 0; i < confirmation->pairs->len; i++)
        seconds += g_array_index(confirmation->pairs, Pair, i).seconds / confirmation->pairs->len;
    return seconds;
}

/* It would be a waste to stop a pair or two short of the least that a plain gain needs. */
static bool is_all_but_won(const Confirmation *confirmation, double alpha)
{
    guint pairs = confirmation->pairs->len, least = least_pairs(alpha);
    return pairs + 2 >= least && pairs <= least &&
           estimate_ratio(confirmation_estimate(confirmation), 0.05).high < PLAIN_RATIO;
}

bool confirmation_run(Trials *trials, Confirmation *confirmation, double deadline, GError **error)
{
    double alpha = alpha_before(trials->exploration, confirmation);
    while (confirmation->state == CONFIRMATION_OPEN &&
           trials_now(trials) + pair_seconds(confirmation) / 2 <
               deadline + (is_all_but_won(confirmation, alpha) ? GRACE_SECONDS : 0))
        if (!confirmation_add_pair(trials, confirmation, error))
            return false;
    if (confirmation->state == CONFIRMATION_OPEN && confirmation->planned_look == 0 &&
        confirmation->pairs->len >= least_pairs(alpha)) {
        confirmation->planned_look = confirmation->pairs->len;
        return confirmation_judge(trials, confirmation, error);
    }
    return true;
}

/* A win ends at its most convincing moment, and its pairs come from a few seconds of the machine's
 * life. More of them, after the pause of the check, mend both. */
bool confirmation_refine(Trials *trials, Confirmation *confirmation, double deadline,
                         GError **error)
{
    Goal goal = trials->exploration->goal;
    guint before = confirmation->pairs->len;
    while (goal == GOAL_SPEED && confirmation->state == CONFIRMATION_WON &&
           confirmation->planned_look == 0 && confirmation->pairs->len < REFINED_PAIRS &&
           estimate_margin(confirmation_estimate(confirmation), 0.05) > REFINED_MARGIN &&
           trials_now(trials) + pair_seconds(confirmation) / 2 < deadline)
        if (!confirmation_add_pair(trials, confirmation, error))
            return false;
    if (confirmation->state == CONFIRMATION_WON && confirmation->pairs->len > before &&
        !ratio_wins(confirmation_ratio(confirmation), goal))
        confirmation->state = CONFIRMATION_OPEN;
    /* The pairs did not choose this count, so an ordinary interval holds. */
    if (confirmation->state == CONFIRMATION_WON && confirmation->planned_look == 0 &&
        confirmation->pairs->len >= before + LEAST_REFINING_PAIRS)
        confirmation->planned_look = confirmation->pairs->len;
    return confirmation_run(trials, confirmation, deadline, error);
}

bool exploration_widen_family(Exploration *exploration, guint family)
{
    if (family <= exploration->family)
        return false;
    exploration->family = family;
    return exploration_review_wins(exploration);
}

bool exploration_review_wins(Exploration *exploration)
{
    bool reopened = false;
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        Confirmation *confirmation = g_ptr_array_index(exploration->confirmations, i);
        if (confirmation->state == CONFIRMATION_WON &&
            !confirmation_wins(exploration, confirmation)) {
            confirmation->state = CONFIRMATION_OPEN;
            reopened = true;
        }
    }
    return reopened;
}
