/* A method is named only if its cost moved by more than sampling, the uncertainty of the scale and
 * the differences between processes of one side would explain. */
#include "diff/blame.h"

#include <math.h>

#include "diff/flame.h"
#include "diff/why/causes.h"
#include "explain/explain.h"
#include "explain/wording.h"
#include "host/order.h"

enum {
    MOST_METHODS = 20,
    FEW_SAMPLES = 300,
};

static const double STANDARD_ERRORS = 3;
static const double LEAST_PART = 0.01, LEAST_OF_CHANGE = 0.01;
/* A method's cost differs from one process to the next with where its code and data lie. So with
 * nothing in its code to show for it, it must have moved by this much of its own cost, or hold this
 * much of the whole change. */
static const double UNAIDED_FACTOR = 1.25, UNAIDED_OF_CHANGE = 0.5;

typedef struct {
    Difference *difference;
    const Ledger *ledger;
    Estimate scale;
    Explanation *explanations[SIDES][MOST_TAKES];
} Blame;

typedef struct {
    const Account *account;
    MethodDelta method;
} Suspect;

/* The mean logarithm of an account's shares, with its variance, and the least and the greatest. */
typedef struct {
    double mean, variance, least, most;
} LogShare;

static LogShare log_share(const Ledger *ledger, const Account *account, Side side)
{
    guint takes = ledger->takes->count;
    LogShare share = {.least = INFINITY, .most = -INFINITY};
    double sampling = 0;
    for (guint take = 0; take < takes; take++) {
        double all = ledger->samples[side][take] + 1;
        double own = account->entries[side][take].share * (all - 1) + 1;
        share.mean += log(own / all) / takes;
        share.least = fmin(share.least, log(own / all));
        share.most = fmax(share.most, log(own / all));
        sampling += (1 / own - 1 / all) / takes;
    }
    share.variance =
        fmax(sampling, pow(share.most - share.least, 2) / (2 * MAX(takes - 1, 1))) / takes;
    return share;
}

static bool share_moved(const Blame *blame, const Account *account, Estimate scale)
{
    LogShare old = log_share(blame->ledger, account, SIDE_OLD);
    LogShare new = log_share(blame->ledger, account, SIDE_NEW);
    return (new.least + scale.value > old.most || new.most + scale.value < old.least) &&
           fabs(new.mean + scale.value - old.mean) >=
               STANDARD_ERRORS * sqrt(old.variance + new.variance + pow(scale.error, 2));
}

/* What runs under no method, as the JIT does in the background, may go by the clock and not by the
 * work. A slower side then has more of it for the same work, and yet the same share. */
static bool account_moved(const Blame *blame, const Account *account)
{
    return share_moved(blame, account, blame->scale) &&
           (account->twin || share_moved(blame, account, (Estimate){0}));
}

ORDER_FALLING(larger_first, Suspect, fabs(method_delta_part(&it->method)));
ORDER_FALLING(slowed_first, Suspect, method_delta_part(&it->method));

static GArray *suspects_find(const Blame *blame)
{
    const Ledger *ledger = blame->ledger;
    double total = blame->difference->total;
    GArray *suspects = g_array_new(false, false, sizeof(Suspect));
    for (guint i = 0; i < ledger->accounts->len; i++) {
        const Account *account = ledger->accounts->pdata[i];
        Suspect suspect = {account,
                           {.costs = {account_share(ledger, account, SIDE_OLD),
                                      total * account_share(ledger, account, SIDE_NEW)}}};
        if (fabs(method_delta_part(&suspect.method)) >=
                fmax(LEAST_PART, LEAST_OF_CHANGE * fabs(total - 1)) &&
            account_moved(blame, account))
            g_array_append_val(suspects, suspect);
    }
    g_array_sort(suspects, larger_first);
    return g_array_set_size(suspects, MIN(suspects->len, MOST_METHODS));
}

static void explanations_make(Blame *blame)
{
    const Takes *takes = blame->ledger->takes;
    for (guint number = 0; number < SIDES * takes->count; number++) {
        const Take *take = &takes->of[number % SIDES][number / SIDES];
        ExplainOptions options = {
            take->filter, .also_own = matching_also_own(blame->ledger->matching), .is_fine = true};
        blame->explanations[number % SIDES][number / SIDES] =
            explain_profile(take->profile, takes->catalog, &options);
    }
}

static void suspect_examine(Blame *blame, Suspect *suspect)
{
    Difference *difference = blame->difference;
    const Account *account = suspect->account;
    const Method *method = account->twin ? twin_method(account->twin) : NULL;
    g_autofree char *written = method ? name_as_written(method->name) : g_strdup(account->name);
    suspect->method.name = difference_keep(difference, method ? method->name : account->name);
    suspect->method.signature = difference_keep(difference, method ? method->signature : "");
    suspect->method.written = difference_keep(difference, written);
    suspect->method.changes = g_array_new(false, false, sizeof(Change));
    causes_find(&(Inquiry){blame->ledger,
                           account,
                           blame->explanations,
                           {1, difference->total},
                           difference->status == DIFFERENCE_TIMED,
                           difference,
                           &suspect->method});
}

static bool suspect_is_convicted(const Blame *blame, const MethodDelta *method)
{
    const Difference *difference = blame->difference;
    const double *costs = method->costs;
    double part = method_delta_part(method);
    bool has_cause = method_delta_change(method, 0)->weight > BASIS_WEIGHT;
    bool moved_far = fmax(costs[SIDE_OLD], costs[SIDE_NEW]) >=
                     UNAIDED_FACTOR * fmin(costs[SIDE_OLD], costs[SIDE_NEW]);
    /* Every other share falls when one grows, and the other way about. */
    if (difference->status == DIFFERENCE_SHARES)
        return has_cause || (part > 0 && (method->basis == BASIS_IL || moved_far));
    if (difference->verdict != RATIO_SLOWER && difference->verdict != RATIO_FASTER)
        return method->basis == BASIS_IL &&
               (has_cause || (moved_far && blame->ledger->takes->count > 1));
    return has_cause || moved_far ||
           (method->basis == BASIS_IL && part * (difference->total - 1) > 0) ||
           part / (difference->total - 1) >= UNAIDED_OF_CHANGE;
}

static void doubts_raise(const Blame *blame)
{
    const Takes *takes = blame->ledger->takes;
    Doubts *doubts = blame->difference->doubts;
    for (Side side = 0; side < SIDES; side++) {
        const Profile *profile = takes->of[side][0].profile;
        double samples = 0;
        for (guint take = 0; take < takes->count; take++)
            samples += blame->ledger->samples[side][take];
        if (samples < FEW_SAMPLES)
            doubts_add(doubts, "few-samples",
                       "A side has fewer than %d samples, so only large changes show in its "
                       "methods.",
                       FEW_SAMPLES);
        if (!profile->has_stacks)
            doubts_add(doubts, "no-stacks",
                       "A recording has no call stacks, so time in the framework is not traced to "
                       "your methods. Record with -g.");
    }
    for (guint i = 0; i < blame->ledger->accounts->len; i++) {
        const Account *account = blame->ledger->accounts->pdata[i];
        const Twin *twin = account->twin;
        if (twin && twin->own && twin_is_on_both_sides(twin) &&
            matching_compare_il(blame->ledger->matching, twin) == IL_UNKNOWN)
            doubts_add(doubts, "no-il",
                       "An assembly that ran has been replaced or moved, so its IL cannot be "
                       "compared. Keep each build in its own folder, or give --path-map.");
    }
}

void blame_assign(Difference *difference, const Takes *takes, Estimate scale)
{
    g_autoptr(Ledger) ledger = ledger_new(takes);
    Blame blame = {difference, ledger, scale};
    g_array_set_size(difference->methods, 0);
    g_array_set_size(difference->flame, 0);
    doubts_raise(&blame);
    for (guint number = 0; number < SIDES * takes->count; number++)
        if (ledger->samples[number % SIDES][number / SIDES] == 0)
            return;
    difference->total = exp(scale.value);
    g_autoptr(GArray) suspects = suspects_find(&blame);
    g_array_sort(suspects, slowed_first);
    if (suspects->len)
        explanations_make(&blame);
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    for (guint i = 0; i < suspects->len; i++) {
        Suspect *suspect = &g_array_index(suspects, Suspect, i);
        suspect_examine(&blame, suspect);
        if (suspect_is_convicted(&blame, &suspect->method)) {
            g_array_append_val(difference->methods, suspect->method);
            g_ptr_array_add(named, (void *)suspect->account->twin);
        } else {
            method_delta_clear(&suspect->method);
        }
    }
    flame_fill(difference, ledger, named);
    for (guint number = 0; number < SIDES * MOST_TAKES; number++)
        explanation_free(blame.explanations[number % SIDES][number / SIDES]);
}
