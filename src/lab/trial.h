/* One process of the subject under the agent: its code, its compilations and its timings, kept up
 * to date by trial_step. The survey, the live process and the fresh ones are all trials. */
#pragma once

#include "decision/steering.h"
#include "host/scratch.h"
#include "lab/options.h"
#include "lab/pin.h"
#include "lab/preparation.h"
#include "lab/workload.h"
#include "run/guard.h"

/* One subject under study: what all its trials share. */
typedef struct {
    Subject *subject;
    LabOptions options; /* with the defaults filled in */
    Scratch *scratch;
    Catalog *catalog;
    Preparation *preparation; /* NULL during the survey */
    GRand *random;
    uint64_t window_index; /* of the first timing that counts, once a fresh process was late */
    uint64_t ending_ns;    /* the longest that a trial took to end by itself; 0 if none did */
} Lab;

typedef enum {
    SAMPLING_NONE,
    SAMPLING_SURVEY,
    SAMPLING_CLOCK, /* for record/clock/sample_clock.h */
} Sampling;

typedef struct {
    const char *activity; /* for the progress bar */
    PinMode pin;
    Sampling sampling;
    bool learns_inputs; /* which slows its opening of files */
    Guard *guard;       /* in place of that; or NULL */
    uint32_t watch;
    const char *const *environment; /* more variables, or NULL */
    const Variant *const *variants; /* by hot method, NULL for one left alone; or NULL for all */
} TrialOptions;

typedef struct {
    Lab *lab;
    Run *run;
    Steering *steering;
    char *pgo_path;
    const char *activity;
    uint64_t reported_ns;
    uint64_t resumed_ns; /* when it started, or was last let go on */
    guint methods_seen;
    const Method **methods; /* by hot method; NULL until the process mentions it */
} Trial;

Trial *trial_start(Lab *lab, const TrialOptions *options, GError **error);
/* Ends the process. */
void trial_free(Trial *trial);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)

/* Waits a little for news, and takes in all there is. Fails on Ctrl-C. */
bool trial_step(Trial *trial, GError **error);

/* Voids a result if so many lines held no usable number that its median is in doubt. */
void trial_check_lines(const Trial *trial, Measurement *result);

/* The latest code of a hot method in the tier under test, or NULL. */
const CodeVersion *trial_code(Trial *trial, guint method);
/* The latest code of a hot method in a given tier, or NULL. */
const CodeVersion *trial_code_in_tier(Trial *trial, guint method, Tier tier);
/* How that code was steered, or NULL. */
const Compilation *trial_compilation(const Trial *trial, const CodeVersion *code);

/* Whether the program has ended with a failure, or has gone too long without a timing. If so, the
 * outcome and its detail are filled in. */
bool trial_went_wrong(const Trial *trial, Measurement *result);

/* Rules from variants as in TrialOptions. */
SteeringRules *lab_rules(const Lab *lab, const Variant *const *variants);

/* Whether the program is not expected to give any timing. */
bool lab_is_silent(const Lab *lab);
/* Whether a method that cannot be swapped is to have a process for each trial. Whole runs could
 * show no gain in a small part, and would use up the time of the others. */
bool lab_is_worth_processes(const Lab *lab, guint method);
/* How long a new process may take to bring the hot methods to their tiers. */
uint64_t lab_optimise_patience_ns(const Lab *lab);

static inline HotMethod *lab_method(const Lab *lab, guint method)
{
    return g_ptr_array_index(lab->preparation->methods, method);
}

/* Sets an outcome other than OK. Returns true, since that is no error. */
bool measurement_fail(Measurement *result, Outcome outcome, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
