/* Stores one scripted exploration of 256 experiments, which bench_store.py multiplies: store_seed
 * DIR */
#include "scripted.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    g_autofree Script *script = script_new(8, 0);
    for (guint i = 0; i < script->cses; i++)
        script->effects[i] = 0.03;
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(argv[1], STORE_WRITE, &error);
    ExploreOptions options = {.budget = 60, .family = 1};
    ExploreOutcome outcome;
    if (store && script_explore_into(store, script, "Suite.Benchmark", "machine", &options,
                                     &outcome, &error))
        return EXIT_SUCCESS;
    fprintf(stderr, "%s\n", error->message);
    return EXIT_FAILURE;
}
