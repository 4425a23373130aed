/* `explain --prove`: an exploration of just the decisions that the findings point at. */
#pragma once

#include "explain/finding.h"
#include "run/subject.h"
#include "store/store.h"

/* Starts zeroed. The first three are options. */
typedef struct {
    bool wanted;
    double budget;
    char *folder;

    Store *store;
    guint family; /* how many subjects there are */
    guint winners;
    char *failure; /* why the first exploration that failed did */
} Proving;

/* A table for command_parse, which then fills `proving`. The caller frees it with g_free. */
GOptionEntry *proving_table(Proving *proving);
/* Finds wrong usage, and opens the store if --prove was given. */
bool proving_open(Proving *proving, bool can_rerun, GError **error);

/* Gives the findings that matter, or all, their proofs. */
bool proving_run(Proving *proving, Subject *subject, Explanation *explanation, bool all, bool quiet,
                 GError **error);
/* After the findings are written: says how to keep any gain, and fails if an exploration did. */
bool proving_finish(const Proving *proving, bool quiet, GError **error);

void proving_clear(Proving *proving);
