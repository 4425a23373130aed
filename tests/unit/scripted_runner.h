/* A Runner whose program is a script with known answers, and whose runs take no real time. */
#pragma once

#include "compare/compare.h"

/* What one configuration does. Its runs last a second, and print a value every 10 ms. */
typedef struct {
    double cost;       /* in the steady state */
    double startup_s;  /* before the first value */
    double warmup_s;   /* during which values cost five times as much */
    double slow_share; /* of its runs cost half as much again */
    bool slow_is_late; /* and reach Tier1 late */
    guint fails_at;    /* this run fails, counting from 1 */
} Behaviour;

typedef struct {
    Runner runner;
    GRand *random;
    const GPtrArray *configs;
    Behaviour behaviours[CONFIGS_MAX];
    double noise;    /* of a run's logarithm */
    double drift;    /* of the machine's cost, each run */
    double outliers; /* the share of runs that something disturbs */
    guint runs, runs_of[CONFIGS_MAX];
    guint interrupt_at; /* this run meets Ctrl-C, counting from 1 */
} ScriptedRunner;

/* Every configuration costs 1, with 2% of noise. */
ScriptedRunner *scripted_runner_new(const GPtrArray *configs, guint32 seed);
void scripted_runner_free(ScriptedRunner *scripted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScriptedRunner, scripted_runner_free)

/* Configurations named "a", "b" and so on, each but the first with a setting. */
GPtrArray *scripted_configs(guint count);

/* NULL on an error. `history` may be NULL. */
Comparison *scripted_compare(ScriptedRunner *scripted, History *history, double budget_s,
                             GError **error);
