#include "explore/trials.h"

#include <math.h>

double trials_now(const Trials *trials)
{
    return trials->workload->ops->now(trials->workload);
}

double pace_seconds(Pace pace)
{
    return pace.count > 1 ? pace.rest / (pace.count - 1) : pace.first;
}

static void pace_add(Pace *pace, double seconds)
{
    if (pace->count++ == 0)
        pace->first = seconds;
    else
        pace->rest += seconds;
}

static bool trial_begin(Trials *trials, Activity activity, guint study, GError **error)
{
    if (trials->hook && !trials->hook(activity, study, trials->hook_data, error))
        return false;
    trials->exploration->trials++;
    return true;
}

static void measurement_validate(Measurement *result)
{
    bool sampled_only = result->cost == 0 && result->samples.total > 0;
    if (result->outcome == OUTCOME_OK && !sampled_only &&
        !(isfinite(result->cost) && result->cost > 0)) {
        result->outcome = OUTCOME_VOID;
        g_strlcpy(result->detail, "its cost was not a positive number", sizeof result->detail);
    }
}

static Variant *experiment_variant(const Trials *trials, guint study, guint experiment,
                                   GError **error)
{
    const Study *owner = exploration_study(trials->exploration, study);
    return variant_parse(study_experiment(owner, experiment)->variant, error);
}

bool trials_build(Trials *trials, guint study, const Variant *variant, Build *build, GError **error)
{
    if (!trial_begin(trials, ACTIVITY_SEARCH, study, error))
        return false;
    double start = trials_now(trials);
    if (!trials->workload->ops->build(trials->workload, study, variant, build, error))
        return false;
    pace_add(&trials->builds, trials_now(trials) - start);
    if (trials->leads && build->offers)
        leads_mark(trials->leads, exploration_study(trials->exploration, study)->method->identity,
                   build->offers);
    return true;
}

bool trials_slice(Trials *trials, const guint *studies, const guint *experiments, guint count,
                  Measurement *results, GError **error)
{
    Workload *workload = trials->workload;
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_ptr_array_set_size(variants, (int)trials->exploration->studies->len);
    for (guint i = 0; i < count; i++)
        if (!(variants->pdata[studies[i]] =
                  experiment_variant(trials, studies[i], experiments[i], error)))
            return false;
    if (!trial_begin(trials, ACTIVITY_SEARCH, studies[0], error))
        return false;
    double start = trials_now(trials);
    g_autofree Measurement *all = g_new0(Measurement, variants->len);
    if (!(count > 1 ? workload->ops->slice_together(workload, (void *)variants->pdata, all, error)
                    : workload->ops->slice(workload, studies[0], variants->pdata[studies[0]],
                                           &all[studies[0]], error)))
        return false;
    pace_add(&trials->slices, trials_now(trials) - start);
    for (guint i = 0; i < count; i++) {
        results[i] = all[studies[i]];
        measurement_validate(&results[i]);
    }
    return true;
}

/* With `experiments` for the methods under test, or with their defaults if that is NULL. */
static GPtrArray *side_new(const Trials *trials, const GArray *tested, const GArray *experiments,
                           GError **error)
{
    g_autoptr(GPtrArray) side = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
    g_ptr_array_set_size(side, (int)tested->len);
    for (guint i = 0; i < side->len; i++) {
        if (g_array_index(tested, int, i) == NO_EXPERIMENT)
            continue;
        side->pdata[i] = experiment_variant(
            trials, i, experiments ? g_array_index(experiments, int, i) : DEFAULT_EXPERIMENT,
            error);
        if (!side->pdata[i])
            return NULL;
    }
    return g_steal_pointer(&side);
}

static guint first_tested(const GArray *experiments)
{
    guint study = 0;
    while (g_array_index(experiments, int, study) == NO_EXPERIMENT)
        study++;
    return study;
}

bool trials_pair(Trials *trials, const GArray *baseline, const GArray *experiments,
                 Measurement *plain, Measurement *varied, GError **error)
{
    bool varied_first = g_rand_boolean(trials->random);
    g_autoptr(GPtrArray) first =
        side_new(trials, experiments, varied_first ? experiments : baseline, error);
    g_autoptr(GPtrArray) second =
        first ? side_new(trials, experiments, varied_first ? baseline : experiments, error) : NULL;
    if (!second || !trial_begin(trials, ACTIVITY_CONFIRM, first_tested(experiments), error))
        return false;
    trials->exploration->trials++; /* a process is a trial, and there are two */
    const Variant *const *const sides[] = {(void *)first->pdata, (void *)second->pdata};
    Measurement results[2] = {0};
    if (!trials->workload->ops->confirm(trials->workload, sides, results, error))
        return false;
    bool timed = results[0].outcome == OUTCOME_OK && results[1].outcome == OUTCOME_OK;
    for (guint i = 0; timed && i < 2; i++) {
        if (trials->exploration->goal == GOAL_SIZE)
            results[i].cost = results[i].code_size;
        measurement_validate(&results[i]);
    }
    *varied = results[varied_first ? 0 : 1];
    *plain = results[varied_first ? 1 : 0];
    return true;
}

bool trials_check(Trials *trials, const GArray *experiments, Measurement *result, GError **error)
{
    Workload *workload = trials->workload;
    *result = (Measurement){0};
    if (!workload->ops->check)
        return true;
    g_autoptr(GPtrArray) side = side_new(trials, experiments, experiments, error);
    return side && trial_begin(trials, ACTIVITY_CONFIRM, first_tested(experiments), error) &&
           workload->ops->check(workload, (void *)side->pdata, result, error);
}

bool trials_leave(Trials *trials, const GArray *winners, GError **error)
{
    Workload *workload = trials->workload;
    g_autoptr(GPtrArray) side = NULL;
    return !workload->ops->leave ||
           ((!winners || (side = side_new(trials, winners, winners, error))) &&
            workload->ops->leave(workload, side ? (void *)side->pdata : NULL, error));
}
