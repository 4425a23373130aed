/* The way from an exploration to its workload. Every trial passes through here, where it is counted
 * and timed, and where whoever runs the exploration gets a turn to save it, show progress or stop.
 */
#pragma once

#include "explore/exploration.h"
#include "explore/leads/leads.h"

typedef enum {
    ACTIVITY_SEARCH,
    ACTIVITY_CONFIRM
} Activity;

/* Called before each trial, when the exploration is consistent. false stops it with the error. */
typedef bool (*TrialHook)(Activity activity, guint study, void *data, GError **error);

/* A running mean that leaves out the first value once there is another: the first includes
 * start-up. */
typedef struct {
    double first, rest;
    guint count;
} Pace;

typedef struct {
    Exploration *exploration;
    Workload *workload;
    GRand *random;
    TrialHook hook; /* optional */
    void *hook_data;
    Pace builds, slices; /* seconds */
    const Leads *leads;  /* optional */
} Trials;

double trials_now(const Trials *trials);
/* 0 before the first. */
double pace_seconds(Pace pace);

bool trials_build(Trials *trials, guint study, const Variant *variant, Build *build,
                  GError **error);
/* One slice of an experiment of each of these studies. A result that has neither samples nor a
 * positive and finite cost comes back void. */
bool trials_slice(Trials *trials, const guint *studies, const guint *experiments, guint count,
                  Measurement *results, GError **error);
/* One pair of fresh processes, in random order. Each side has an experiment (int) for each study,
 * as a confirmation has; a NULL baseline is the defaults. The cost is the code size if that is the
 * goal. */
bool trials_pair(Trials *trials, const GArray *baseline, const GArray *experiments,
                 Measurement *plain, Measurement *varied, GError **error);
/* Whether such a side leaves the program's behaviour alone. */
bool trials_check(Trials *trials, const GArray *experiments, Measurement *result, GError **error);
/* Tells the workload that it is over, and of the winners: such a side, or NULL. */
bool trials_leave(Trials *trials, const GArray *winners, GError **error);
