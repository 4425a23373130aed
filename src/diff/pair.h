/* The runner of a diff, whose every round is a fresh process of each side, with nothing of ours
 * inside. The two take turns if they can (run/turns.h), and otherwise run one after the other.
 *
 * Where a program has a steady state, FIGURE_CPU and FIGURE_WALL are for one warm timing. */
#pragma once

#include "compare/runner.h"
#include "diff/survey.h"
#include "run/turns.h"

typedef struct {
    Runner runner;
    Subject *subjects[SIDES];
    const Pace *paces;
    const SurveyOptions *options;
    GRand *random;

    Guard *guard;
    bool takes_turns, uncut;
    guint mishaps;
    char *hindrance;   /* why they do not take turns, as a clause; NULL if that needs no word */
    bool unequal_work; /* some pair was not timed on the same lines */
} PairRunner;

/* It borrows all that it is given. */
PairRunner *pair_runner_new(Subject *const subjects[SIDES], const Pace paces[SIDES],
                            const SurveyOptions *options, guint32 seed);
void pair_runner_free(PairRunner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PairRunner, pair_runner_free)
