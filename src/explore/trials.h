/* The way from an exploration to its workload. Every trial passes through here, where it is counted
 * and timed, and where whoever runs the exploration gets a turn to save it, show progress or stop.
 */
#pragma once

#include "explore/exploration.h"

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
} Trials;

double trials_now(const Trials *trials);
/* 0 before the first. */
double pace_seconds(Pace pace);

bool trials_build(Trials *trials, guint study, const Variant *variant, Build *build,
                  GError **error);
/* A timing that is not positive and finite comes back void. */
bool trials_slice(Trials *trials, guint study, guint experiment, Measurement *result,
                  GError **error);
/* One pair of a confirmation, in random order: the defaults of its methods, and its variants. The
 * cost is the code size if that is the goal. */
bool trials_confirm(Trials *trials, const Confirmation *confirmation, Measurement *plain,
                    Measurement *varied, GError **error);
/* Whether a confirmation's variants leave the program's behaviour alone. */
bool trials_check(Trials *trials, const Confirmation *confirmation, Measurement *result,
                  GError **error);
