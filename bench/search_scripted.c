/* Prints the search's figures on scripted workloads as "NAME VALUE" lines, for bench_search.py. */
#include "scripted_studies.h"

#include <math.h>
#include <stdio.h>

/* The share of whole explorations that confirm a true gain, with 3% noise between processes. */
static double gain_confirmed(double ratio, guint seeds)
{
    guint wins = 0;
    for (guint seed = 0; seed < seeds; seed++) {
        g_autofree Script *script = script_new(6, 4);
        script->noise = 0.03;
        script->effects[seed % 10] = log(ratio);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        wins += result_method(result, 0)->verdict == VERDICT_FASTER;
    }
    return (double)wins / seeds;
}

int main(void)
{
    printf("false_wins %g\n", scripted_false_wins(2000, 60));
    printf("planted_found %g\n", scripted_planted_found(200));
    for (guint trials = 300; trials <= 2700; trials *= 3) {
        Contest contest = scripted_contest(50, trials);
        printf("search_%u %g\nrandom_%u %g\nmatched_%u %g\n", trials, contest.search, trials,
               contest.random, trials, contest.matched);
    }
    printf("confirmed_5 %g\n", gain_confirmed(0.95, 100));
    printf("confirmed_10 %g\n", gain_confirmed(0.90, 100));
    return 0;
}
