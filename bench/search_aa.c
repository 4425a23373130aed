/* A/A explorations of a real program, for bench_search.py:
 *
 *     search_aa apart|overlap SECONDS METRIC COMMAND...
 *
 * The search is offered made-up decisions that all seem to give new code, while every slice and
 * every fresh process really runs the default. So the noise is real, and any winner is false. In
 * every other exploration the slices also show a made-up gain, which forces a confirmation: the
 * worst case. */
#include "explore/budget.h"
#include "explore/confirm.h"
#include "lab/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DECISIONS = 4,
    BUDGET_SECONDS = 12
};
static const double MADE_UP_RATIO = 0.7;

typedef struct {
    Workload base;
    Workload *real;
    Variant *unchanged;
    bool flatter;
} Placebo;

static double placebo_now(Workload *workload)
{
    Workload *real = ((Placebo *)workload)->real;
    return real->ops->now(real);
}

static bool placebo_build(G_GNUC_UNUSED Workload *workload, G_GNUC_UNUSED guint method,
                          const Variant *variant, Build *build, G_GNUC_UNUSED GError **error)
{
    build->code_hash = g_str_hash(variant_text(variant));
    build->offers = decision_list_new();
    for (int i = 0; i < DECISIONS; i++) {
        g_autofree char *fingerprint = g_strdup_printf("cse:%08x=no", i);
        g_ptr_array_add(build->offers, decision_new(fingerprint, fingerprint));
    }
    return true;
}

static bool placebo_slice(Workload *workload, guint method, const Variant *variant,
                          Measurement *result, GError **error)
{
    Placebo *placebo = (Placebo *)workload;
    bool timed =
        placebo->real->ops->slice(placebo->real, method, placebo->unchanged, result, error);
    if (placebo->flatter && variant_size(variant) > 0)
        result->cost *= MADE_UP_RATIO;
    return timed;
}

static bool placebo_confirm(Workload *workload, G_GNUC_UNUSED const Variant *const *const sides[2],
                            Measurement results[2], GError **error)
{
    Placebo *placebo = (Placebo *)workload;
    const Variant *unchanged[] = {placebo->unchanged};
    const Variant *const *const alike[] = {unchanged, unchanged};
    bool timed = placebo->real->ops->confirm(placebo->real, alike, results, error);
    results[0].code_hash = results[1].code_hash = 0;
    return timed;
}

/* Prints "flattered confirmations wins", and the logarithm of each pair's ratio. */
static bool explore_once(Placebo *placebo, GRand *random, GError **error)
{
    g_autoptr(Exploration) exploration = exploration_new("", "", "A/A", GOAL_SPEED);
    Trials trials = {exploration, &placebo->base, random};
    exploration_describe(exploration, &placebo->base);
    if (!budget_spend(&trials, decision_kind(DECISION_CSE)->refusing.bit,
                      trials_now(&trials) + BUDGET_SECONDS, error))
        return false;
    printf("%d %u %d", placebo->flatter, exploration->confirmations->len,
           exploration_winner(exploration, 0) != NULL);
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const GArray *pairs = ((const Confirmation *)exploration->confirmations->pdata[i])->pairs;
        for (guint j = 0; j < pairs->len; j++) {
            Pair pair = g_array_index(pairs, Pair, j);
            printf(" %f", log(pair.variant_cost / pair.default_cost));
        }
    }
    putchar('\n');
    return true;
}

static bool explore_for(double seconds, bool overlap, Subject *subject, GError **error)
{
    static const WorkloadOps ops = {placebo_now, placebo_build, placebo_slice, placebo_confirm};
    g_autofree char *skipped = NULL;
    LabOptions options = {
        .min_share = LAB_DEFAULT_MIN_SHARE, .budget = seconds, .overlap = overlap};
    g_autoptr(Workload) real = lab_open(subject, &options, &skipped, error);
    if (!real)
        return false;
    g_autoptr(Variant) unchanged = variant_new();
    g_autoptr(GRand) random = g_rand_new();
    Placebo placebo = {{.ops = &ops, .methods = real->methods, .unit = ""}, real, unchanged};
    for (double end = placebo_now(&placebo.base) + seconds; placebo_now(&placebo.base) < end;
         placebo.flatter = !placebo.flatter)
        if (!explore_once(&placebo, random, error))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 5)
        return EXIT_FAILURE;
    g_autoptr(GError) error = NULL;
    g_autoptr(Subject) subject =
        subject_new_command((const char *const *)argv + 4, argv[3], false, &error);
    if (subject && explore_for(g_ascii_strtod(argv[2], NULL), g_str_equal(argv[1], "overlap"),
                               subject, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error ? error->message : "the program has no hot method");
    return EXIT_FAILURE;
}
