/* Everything that has been observed about one subject, as plain data that only grows.
 *
 *     Exploration -+- Study (one for each method) -+- Decision
 *                  |                               +- Experiment: a variant, and the code it made
 *                  |                               +- Slice: one timing of an experiment
 *                  +- Confirmation - Pair: two fresh processes, one for each side
 *
 * It holds no estimate. The search and the reports both derive theirs from it, which is why a
 * search can stop anywhere and resume, and why a report from the store equals the one made at the
 * time. */
#pragma once

#include "explore/changes.h"
#include "host/doubts.h"
#include "lab/workload.h"

typedef enum {
    GOAL_SPEED,
    GOAL_SIZE
} Goal;

/* The default is experiment 0 of every study. */
enum {
    DEFAULT_EXPERIMENT = 0,
    NO_EXPERIMENT = -1
};

typedef struct {
    Changes *changes;
    char *variant; /* variant_text */
    Outcome outcome;
    char *detail;      /* NULL when all went well */
    guint64 code_hash; /* 0 if no code came of it */
    guint code_size;
    guint num_cse;
    double perf_score;
    GBytes *listing; /* only until it is saved */
    bool saved;
} Experiment;

/* The slices of a block were timed back to back, in random order. One or more are the default's. */
typedef struct {
    guint block;
    guint experiment;
    double cost;           /* 0 if the program gave no timing meanwhile */
    SampleReading samples; /* zero if the sample clock was not read */
} Slice;

/* The code of a method's doubt that says why it has no experiments. */
#define DOUBT_NOT_EXPLORED "not-explored"

typedef struct {
    WorkloadMethod *method;
    GPtrArray *decisions; /* Decision: first those that the default offers, then those met later */
    guint offered;        /* how many the default offers */
    GArray *experiments;
    GArray *slices;
    guint saved_decisions, saved_slices;
} Study;

/* For the size goal, costs are code sizes. */
typedef struct {
    double default_cost, variant_cost;
    bool same_code;
    double seconds; /* that the two processes took */
} Pair;

typedef enum {
    CONFIRMATION_OPEN,
    CONFIRMATION_WON,
    CONFIRMATION_LOST
} ConfirmationState;

typedef struct {
    GArray *experiments; /* int: for each study, the experiment under test or NO_EXPERIMENT */
    GArray *pairs;
    ConfirmationState state;
    char *detail;       /* why it was lost */
    guint voids;        /* pairs thrown away because a side did not run the code that it should */
    guint planned_look; /* the number of pairs at which its one fixed-size test was made, or 0 */
    guint saved_pairs;
} Confirmation;

typedef enum {
    STATUS_EXPLORED,
    STATUS_SKIPPED,
    STATUS_FAILED
} Status;

typedef struct {
    gint64 id; /* in its store; 0 until it is saved */
    char *key;
    char *machine;
    char *name;
    Goal goal;
    Status status;
    char *reason; /* for any status but explored */
    char *unit;
    bool live;
    guint family;  /* the most benchmarks among which it was ever asked for */
    double budget; /* the largest that a run has seen through to its end */
    double spent;  /* seconds */
    guint trials;  /* builds, slices and confirmation runs */
    Doubts *doubts;
    GBytes *preparation;
    bool preparation_saved;
    char *inputs; /* documents of inputs_save, one a line; NULL if none is known or loaded */
    bool inputs_saved;
    GPtrArray *studies;
    GPtrArray *confirmations;
} Exploration;

Exploration *exploration_new(const char *key, const char *machine, const char *name, Goal goal);
void exploration_free(Exploration *exploration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exploration, exploration_free)

/* Takes the method. */
Study *exploration_add_study(Exploration *exploration, WorkloadMethod *method);
/* With no experiment under test yet. */
Confirmation *exploration_add_confirmation(Exploration *exploration);
void exploration_set_status(Exploration *exploration, Status status, const char *reason);

/* Copies in what the workload says of itself and of its methods, which begins the studies. false if
 * the studies are of other methods. */
bool exploration_describe(Exploration *exploration, const Workload *workload);

/* Notes that the store has all of it, and lets go of the listings. */
void exploration_mark_saved(Exploration *exploration);

static inline Study *exploration_study(const Exploration *exploration, guint index)
{
    return g_ptr_array_index(exploration->studies, index);
}

static inline Experiment *study_experiment(const Study *study, guint index)
{
    return &g_array_index(study->experiments, Experiment, index);
}

static inline const Decision *study_decision(const Study *study, guint index)
{
    return g_ptr_array_index(study->decisions, index);
}

static inline int confirmation_experiment(const Confirmation *confirmation, guint study)
{
    return g_array_index(confirmation->experiments, int, study);
}

/* Records that a trial of the experiment went wrong. */
void experiment_fail(Experiment *experiment, Outcome outcome, const char *detail);

/* The one study under test, or CONFIRMATION_JOINT if there are several. */
enum {
    CONFIRMATION_JOINT = -1
};
int confirmation_study(const Confirmation *confirmation);

/* "speed" or "size". */
const char *goal_name(Goal goal);
/* "explored", "skipped" or "failed". */
const char *status_name(Status status);
/* "open", "won" or "lost". */
const char *confirmation_state_name(ConfirmationState state);
