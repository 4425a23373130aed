#include "scripted_studies.h"

#include <math.h>

double scripted_false_wins(guint seeds, double budget)
{
    guint wins = 0;
    for (guint seed = 0; seed < seeds; seed++) {
        g_autofree Script *script = script_new(4, 1);
        script_make_hostile(script);
        script->slice_seconds = budget / 400;
        script->process_seconds = budget / 100;
        if (seed % 4 >= 2) /* two narrow modes are the hardest case for a t test */
            script->noise = 0.002;
        if (seed % 2) {
            script->effects[1] = script->effects[4] = -0.15;
            script->pinned_only = BIT(1) | BIT(4);
        }
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, budget, seed);
        wins += result_method(result, 0)->verdict != VERDICT_NONE;
    }
    return (double)wins / seeds;
}

double scripted_planted_found(guint seeds)
{
    const guint slices = 2000;
    guint found = 0;
    for (guint seed = 0; seed < seeds; seed++) {
        g_autofree Script *script = script_new(8, 0);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        script->noise = 0.07 / G_SQRT2;
        script->build_seconds = 0;
        for (guint i = 0; i < script->cses; i++)
            script->effects[i] = g_rand_boolean(random) ? 0 : g_rand_double_range(random, 0, 0.08);
        script->effects[seed % 8] = log(0.95);
        Scripted *scripted = scripted_new(script, seed);
        guint64 nominee = scripted_nominate(scripted, seed, slices * script->slice_seconds);
        g_assert_cmpuint(scripted->slices, <=, slices + 2);
        found += nominee & BIT(seed % 8) && script_truth(script, nominee) < log(0.96);
        workload_free(&scripted->base);
    }
    return (double)found / seeds;
}

typedef struct {
    guint64 mask;
    double sum;
    guint count;
} Candidate;

static gint by_mean(gconstpointer a, gconstpointer b)
{
    const Candidate *first = a, *second = b;
    double difference = first->sum / first->count - second->sum / second->count;
    return (difference > 0) - (difference < 0);
}

/* As strong as random search comes: its builds and baselines are free, it draws sparse and dense
 * variants alike, and it keeps a fifth of its trials to find the best by halving. */
static guint64 random_search(Scripted *scripted, GRand *random, guint trials)
{
    enum {
        FINALISTS = 32,
        ROUNDS = 5
    };
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < trials - trials / 5; i++) {
        Candidate candidate = {.count = 1};
        double density = g_rand_double_range(random, 0.1, 0.6);
        for (guint bit = 0; bit < scripted->script->cses + scripted->script->inlines; bit++)
            candidate.mask |= g_rand_double(random) < density ? BIT(bit) : 0;
        candidate.sum = log(scripted_measure(scripted, candidate.mask));
        g_array_append_val(candidates, candidate);
    }
    for (guint kept = FINALISTS; kept > 1; kept /= 2) {
        g_array_sort(candidates, by_mean);
        g_array_set_size(candidates, kept);
        for (guint i = 0; i < trials / 5 / ROUNDS; i++) {
            Candidate *candidate = &g_array_index(candidates, Candidate, i % kept);
            candidate->sum += log(scripted_measure(scripted, candidate->mask));
            candidate->count++;
        }
    }
    g_array_sort(candidates, by_mean);
    return g_array_index(candidates, Candidate, 0).mask;
}

Contest scripted_contest(guint seeds, guint trials)
{
    Contest contest = {0};
    for (guint seed = 0; seed < seeds; seed++) {
        g_autofree Script *script = script_new(22, 8);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        script_make_rugged(script, random);
        script->build_seconds = script->slice_seconds = 1;
        Scripted *scripted = scripted_new(script, seed);
        double searched = script_truth(script, scripted_nominate(scripted, seed, trials));
        double drawn = script_truth(script, random_search(scripted, random, 5 * trials));
        contest.search += searched / seeds;
        contest.random += drawn / seeds;
        contest.matched += (double)(searched <= drawn) / seeds;
        workload_free(&scripted->base);
    }
    contest.search = exp(contest.search);
    contest.random = exp(contest.random);
    return contest;
}
