#include "explore/leads/recheck.h"

#include "explore/confirm.h"
#include "explore/leads/leads.h"
#include "explore/winners.h"
#include "host/error.h"
#include "host/format.h"
#include "stats/spell.h"
#include "wire/il/hash.h"
#include "wire/steering.h"

#include <math.h>
#include <string.h>

enum {
    /* So that the search knows these codes, and can look for better. */
    FIRST_BLOCKS = 2
};

typedef struct {
    Trials *trials;
    Progress *progress;
    GArray *entries; /* PlanEntry */
    guint kinds;
    GPtrArray *searches; /* for each study; NULL for one without an entry */
    GArray *experiments; /* int, likewise */
    GArray *gains;       /* double, likewise */
} Recheck;

/* The name in a key has no type arguments. In the older keys it has the compiler's numbers. */
bool plan_entry_names(const PlanEntry *entry, const char *method)
{
    g_autofree char *bare = method_bare_name(method);
    WRITER_AUTO(lasting);
    il_name_without_ordinals(&lasting, bare);
    char plain[2][STEERING_NAME_SIZE];
    steering_plain_name(bare, plain[0]);
    steering_plain_name(writer_as_text(&lasting), plain[1]);
    return g_strcmp0(entry->method, method) == 0 || steering_same_name(entry->key, plain[0]) ||
           steering_same_name(entry->key, plain[1]);
}

/* Above all the one with the same IL, then one for this JIT, then the latest. The target is NULL
 * until the method has been built. */
static const PlanEntry *entry_choose(const GArray *entries, const WorkloadMethod *method)
{
    g_auto(GStrv) target = g_strsplit(method->plan_target ? method->plan_target : "", ":", -1);
    bool known = g_strv_length(target) >= TARGET_FIELDS;
    const PlanEntry *best = NULL;
    int best_score = 0;
    for (guint i = 0; i < entries->len; i++) {
        const PlanEntry *entry = &g_array_index(entries, PlanEntry, i);
        if (!plan_entry_names(entry, method->name) ||
            (known && !steering_same_assembly(entry->assembly, target[TARGET_ASSEMBLY])))
            continue;
        int score = 2 * g_strv_contains((const char *const *)target, entry->key) +
                    g_strv_contains((const char *const *)target, entry->jit);
        if (score >= best_score) {
            best = entry;
            best_score = score;
        }
    }
    return best;
}

/* The callee's IL may have changed, or the plan may have the older hash of it. */
static int decision_find(const Study *study, const char *fingerprint)
{
    int alike = -1;
    for (guint i = 0; i < study->decisions->len; i++) {
        const char *offered = study_decision(study, i)->fingerprint;
        if (g_str_equal(offered, fingerprint))
            return (int)i;
        if (alike < 0 && plan_changes_alike(offered, fingerprint))
            alike = (int)i;
    }
    return alike;
}

/* Takes one more change, if the method can be built with it. */
static bool change_take(Search *search, const Study *study, const char *fingerprint,
                        int *experiment, GError **error)
{
    int decision = decision_find(study, fingerprint), built;
    const Changes *taken = study_experiment(study, (guint)*experiment)->changes;
    if (decision < 0 || changes_has(taken, (guint)decision))
        return true;
    g_autoptr(Changes) wanted = changes_toggled(taken, (guint)decision);
    if (!search_build(search, wanted, &built, error))
        return false;
    if (built != NO_EXPERIMENT && study_experiment(study, (guint)built)->outcome == OUTCOME_OK)
        *experiment = built;
    return true;
}

/* One change can bring another on offer, as a forced inline does the calls in its callee. */
static bool entry_build(Search *search, const Study *study, const PlanEntry *entry, int *experiment,
                        GError **error)
{
    *experiment = DEFAULT_EXPERIMENT;
    for (DecisionStage stage = STAGE_SHAPE; stage <= STAGE_CSE; stage++) {
        for (int before = NO_EXPERIMENT; before != *experiment;) {
            before = *experiment;
            for (guint i = 0; i < entry->changes->len; i++) {
                const char *change = entry->changes->pdata[i];
                if (decision_kind(decision_kind_of(change))->stage == stage &&
                    !change_take(search, study, change, experiment, error))
                    return false;
            }
        }
    }
    return true;
}

G_GNUC_PRINTF(4, 5)
static void entry_note(const Recheck *recheck, const Study *study, const char *code,
                       const char *format, ...)
{
    g_autofree char *news = FORMAT_ARGUMENTS(format);
    g_autofree char *text =
        g_strdup_printf("The plan's entry for %s %s.", study->method->name, news);
    progress_note(recheck->progress, "%s", text);
    if (code)
        doubts_add(study->method->doubts, code, "%s", text);
}

/* Entries that were proved together each have the ratio of all. */
static double entry_gain(const GArray *entries, const PlanEntry *entry)
{
    guint sharing = 0;
    for (guint i = 0; i < entries->len; i++)
        sharing += g_array_index(entries, PlanEntry, i).ratio == entry->ratio;
    return isfinite(entry->ratio) && entry->ratio > 0 ? -log(entry->ratio) / sharing : 0;
}

static bool entry_nominate(Recheck *recheck, guint index, Search *search, const PlanEntry *entry,
                           GError **error)
{
    const Study *study = exploration_study(recheck->trials->exploration, index);
    int experiment;
    if (!entry_build(search, study, entry, &experiment, error))
        return false;
    const Experiment *built = study_experiment(study, (guint)experiment);
    guint missing = entry->changes->len - changes_count(built->changes);
    if (missing > 0)
        entry_note(recheck, study, "plan-entry-unavailable",
                   "has %u of %u changes that are no longer on offer", missing,
                   entry->changes->len);
    if (built->code_hash == study_experiment(study, DEFAULT_EXPERIMENT)->code_hash) {
        if (experiment != DEFAULT_EXPERIMENT)
            entry_note(recheck, study, "plan-entry-needless", "now gives the default code");
        return true;
    }
    g_array_index(recheck->experiments, int, index) = experiment;
    g_array_index(recheck->gains, double, index) = entry_gain(recheck->entries, entry);
    double logarithm;
    for (guint i = 0; i < FIRST_BLOCKS; i++)
        if (!search_time(search, &experiment, 1, &logarithm, error))
            return false;
    return true;
}

static bool study_nominate(Recheck *recheck, guint index, GError **error)
{
    const WorkloadMethod *method = g_ptr_array_index(recheck->trials->workload->methods, index);
    if (!entry_choose(recheck->entries, method))
        return true;
    g_autoptr(GError) failure = NULL;
    Search *search = search_open(recheck->trials, index, recheck->kinds, &failure);
    recheck->searches->pdata[index] = search;
    if (!search && failure->code == JITSCOPE_ERROR_UNAVAILABLE)
        return true; /* the search will say so */
    if (!search) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    const PlanEntry *entry = entry_choose(recheck->entries, method);
    return !entry || entry_nominate(recheck, index, search, entry, error);
}

/* Its own win, or else the latest confirmation that it had a part in. */
static const Confirmation *confirmation_about(const Exploration *exploration, guint study,
                                              int experiment)
{
    const Confirmation *found = exploration_winner(exploration, study);
    for (guint i = exploration->confirmations->len;
         !found || confirmation_experiment(found, study) != experiment;)
        if (!(found = i > 0 ? g_ptr_array_index(exploration->confirmations, --i) : NULL))
            return NULL;
    return found;
}

static void study_conclude(const Recheck *recheck, guint index)
{
    const Exploration *exploration = recheck->trials->exploration;
    const Study *study = exploration_study(exploration, index);
    int experiment = g_array_index(recheck->experiments, int, index);
    const Confirmation *confirmation =
        experiment == NO_EXPERIMENT ? NULL : confirmation_about(exploration, index, experiment);
    if (experiment == NO_EXPERIMENT)
        return;
    if (!confirmation) {
        entry_note(recheck, study, "plan-entry-lost", "no longer pays%s",
                   exploration_winner(exploration, index) ? " as a whole, but a part of it does"
                                                          : "");
        return;
    }
    Spelt ratio = spell_ratio(confirmation_ratio(confirmation));
    const char *with =
        confirmation_study(confirmation) == CONFIRMATION_JOINT ? ", with others" : "";
    if (confirmation->state == CONFIRMATION_WON)
        entry_note(recheck, study, NULL, "holds: %s%s", ratio.text, with);
    else if (confirmation->state == CONFIRMATION_OPEN)
        entry_note(recheck, study, NULL, "is undecided, at %s%s", ratio.text, with);
    else
        entry_note(recheck, study, "plan-entry-lost", "did not win again: %s%s (%s)", ratio.text,
                   with, confirmation->detail ? confirmation->detail : "no gain");
}

bool plan_recheck(Trials *trials, const Plan *plan, guint kinds, double deadline,
                  Progress *progress, GError **error)
{
    guint count = trials->exploration->studies->len;
    g_autoptr(GArray) entries = plan_list(plan);
    g_autoptr(GArray) experiments = exploration_alone(trials->exploration, 0, NO_EXPERIMENT);
    g_autoptr(GArray) gains = g_array_set_size(g_array_new(false, true, sizeof(double)), count);
    g_autoptr(GPtrArray) searches = g_ptr_array_new_with_free_func((GDestroyNotify)search_free);
    g_ptr_array_set_size(searches, (int)count);
    Recheck recheck = {trials, progress, entries, kinds, searches, experiments, gains};
    for (guint i = 0; i < count && trials_now(trials) < deadline; i++)
        if (!study_nominate(&recheck, i, error))
            return false;
    if (!winners_confirm_given(trials, (Search *const *)searches->pdata, experiments,
                               (const double *)gains->data, deadline, error))
        return false;
    for (guint i = 0; i < count; i++)
        study_conclude(&recheck, i);
    return true;
}
