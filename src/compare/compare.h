/* Compares one subject under several configurations of the runtime.
 *
 *     probe     one observed run of the baseline: warms the file cache, finds the runtime so
 *               that the settings can be checked, and shows whether runs have to be stopped
 *     rounds    the baseline and each undecided configuration, in random order, until the
 *               intervals decide or the budget ends
 *     explain   observed runs of the configurations that differ, or that have two modes
 *
 * The budget counts the time that runs took, whether now or when they were cached. So a rerun makes
 * the same choices and starts no process, and a larger budget goes on from where the last one
 * ended. */
#pragma once

#include "compare/history.h"
#include "compare/result.h"
#include "host/progress.h"

#define COMPARE_STOP_AUTOMATIC (-1.0)

typedef struct {
    const GPtrArray *configs; /* Config; the baseline first */
    double budget_s;
    double stop_s; /* when to stop a run that yields a metric; 0 never; or COMPARE_STOP_AUTOMATIC */
    guint benchmarks; /* how many subjects share the chance of a false verdict */
    guint32 seed;
    Progress *progress; /* or NULL */
    double reserve_s;   /* what compare_time leaves of the budget once a difference shows */
    double max_ratio;   /* unless 0, the rounds go on until each ratio is on one side of this */
} CompareOptions;

/* Fills in a new comparison whose headline, unit and counters are set. When the program fails, that
 * is recorded in the comparison; an error is for what should stop a whole suite: Ctrl-C, an unknown
 * setting, a store that cannot be written. */
bool compare_measure(Comparison *comparison, Runner *runner, History *history,
                     const CompareOptions *options, GError **error);

/* The rounds and their verdicts alone, for a caller that observes and explains by itself. */
bool compare_time(Comparison *comparison, Runner *runner, History *history,
                  const CompareOptions *options, GError **error);

/* About how many seconds of rounds in all would decide a configuration, if its runs went on as
 * they began, or bring one near a border to within 1%. INFINITY if that takes too many. */
double compare_seconds_to_decide(const Comparison *comparison, const History *history,
                                 const CompareOptions *options, guint config);
