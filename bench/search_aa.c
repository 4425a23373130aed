/* A/A explorations of a real program, for bench_exact.py:
 *
 *     search_aa turns|apart COUNT METRIC COMMAND...
 *
 * The search is offered a made-up decision, whose slices show a made-up gain. That forces a
 * confirmation, which is the worst case. Both sides of each pair of fresh processes really run the
 * default, so all that a verdict rests on is real, and any winner is false. */
#include "explore/budget.h"
#include "explore/confirm.h"
#include "lab/lab.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BUDGET_SECONDS = 60 /* an exploration ends long before, once its nominee has lost */
};
static const double MADE_UP_RATIO = 0.7;

typedef struct {
    Workload base;
    Workload *real;
    Variant *unchanged;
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
    g_ptr_array_add(build->offers, decision_new("cse:00000000=no", "a placebo"));
    return true;
}

static bool placebo_slice(G_GNUC_UNUSED Workload *workload, G_GNUC_UNUSED guint method,
                          const Variant *variant, Measurement *result, G_GNUC_UNUSED GError **error)
{
    result->cost = variant_size(variant) > 0 ? MADE_UP_RATIO : 1;
    return true;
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

/* Prints "confirmations wins", and the logarithm of each pair's ratio. */
static bool explore_once(Placebo *placebo, GRand *random, GError **error)
{
    g_autoptr(Exploration) exploration = exploration_new("", "", "A/A", GOAL_SPEED);
    Trials trials = {exploration, &placebo->base, random};
    exploration_describe(exploration, &placebo->base);
    if (!budget_spend(&trials, decision_kind(DECISION_CSE)->refusing.bit,
                      trials_now(&trials) + BUDGET_SECONDS, error))
        return false;
    printf("%u %d", exploration->confirmations->len, exploration_winner(exploration, 0) != NULL);
    for (guint i = 0; i < exploration->confirmations->len; i++) {
        const GArray *pairs = ((const Confirmation *)exploration->confirmations->pdata[i])->pairs;
        for (guint j = 0; j < pairs->len; j++) {
            Pair pair = g_array_index(pairs, Pair, j);
            printf(" %f", log(pair.variant_cost / pair.default_cost));
        }
    }
    putchar('\n');
    fflush(stdout);
    return true;
}

static bool explore_often(guint64 count, OverlapRule overlap, Subject *subject, GError **error)
{
    static const WorkloadOps ops = {placebo_now, placebo_build, placebo_slice, placebo_confirm};
    g_autofree char *skipped = NULL;
    LabOptions options = {.top = 1, .budget = BUDGET_SECONDS, .overlap = overlap};
    g_autoptr(Workload) real = lab_open(subject, &options, &skipped, error);
    if (!real)
        return false;
    g_autoptr(Variant) unchanged = variant_new();
    g_autoptr(GRand) random = g_rand_new();
    Placebo placebo = {{.ops = &ops, .methods = real->methods, .unit = ""}, real, unchanged};
    while (count-- > 0)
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
    OverlapRule overlap = g_str_equal(argv[1], "apart") ? OVERLAP_NEVER : OVERLAP_IF_SAFE;
    if (subject && explore_often(g_ascii_strtoull(argv[2], NULL, 10), overlap, subject, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error ? error->message : "the program has no hot method");
    return EXIT_FAILURE;
}
