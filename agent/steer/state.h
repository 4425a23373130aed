/* Steering's part of the agent's state, and one steered compilation.
 *
 * The runtime says that a method is about to compile, and steer.c looks for its rule. The JIT's
 * compileMethod is wrapped (jit/hook.h), so that while it runs the thread has a Compile. The CSE
 * hook and the inlining callback consult that, and record in it what they saw. */
#pragma once

#include "clr.h"
#include "jit/image.h"
#include "steer/jit_layout.h"
#include "wire/steering.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MAX_JIT_COPIES = 8,
    MAX_HOOKED_HEURISTICS = 2 * (MAX_JIT_COPIES + 1),
    REASON_SIZE = 200
};

typedef struct {
    _Atomic Token token; /* 0 until its module is met; PLAN_ENTRY_SKIPPED after a mismatch */
    atomic_bool warned;
} PlanEntry;

/* Rules, shared by the compilations that began under them. */
typedef struct {
    atomic_uint references;
    RuleSet set;
    PlanEntry entries[]; /* one for each rule */
} Rules;

typedef struct VariableNames VariableNames;

/* A method that is about to compile under a rule. */
typedef struct {
    FunctionId function;
    ModuleId module;
    Token token;
    Rules *rules; /* a reference */
    const Rule *rule;
    /* These are for a trial's report. The runtime tells them only inside one of its callbacks. */
    char *plan_target;
    VariableNames *names;
} Match;

typedef struct {
    const HeuristicMethods *methods;
    uintptr_t promotion_check, perform_cse; /* the JIT's own */
} HookedHeuristic;

typedef struct JitCopy JitCopy;

typedef struct {
    pthread_mutex_t rules_lock; /* held while a reference is taken, or the rules are replaced */
    _Atomic(Rules *) rules;
    bool verbose;
    bool replays; /* a recorded profile */

    /* Set once, when first needed. */
    pthread_once_t opened, hooked, told;
    bool is_open;
    char path[PATH_MAX];
    JitImage image;
    const JitLayout *layout;
    char why_no_steering[REASON_SIZE], why_no_cse[REASON_SIZE], why_no_knob[REASON_SIZE];
    atomic_bool cse_disproved;

    /* These only grow: first while hooking, then under this lock. */
    pthread_mutex_t copy_lock;
    HookedHeuristic heuristics[MAX_HOOKED_HEURISTICS];
    atomic_uint heuristic_count;
    JitCopy *copies[MAX_JIT_COPIES];
    unsigned copy_count;
} Steer;

extern Steer steer;

typedef struct {
    uintptr_t descriptor;
    CseReport report; /* owns its expression */
} Candidate;

typedef struct Compile Compile;

struct Compile {
    Match match;
    Compile *outer;  /* the steered compilation within which this one began, or NULL */
    uintptr_t frame; /* of the wrapper, on the thread's stack */
    JitCopy *copy;   /* the JIT that has its settings, or NULL */
    const JitMethodInfo *method;
    bool *met;           /* for each change of the rule: whether it took effect */
    const char *problem; /* why the rule could not be followed, or NULL */

    uintptr_t table; /* of the present CSE pass */
    unsigned pass, pass_start;
    unsigned candidate_count, performed;
    Candidate candidates[STEERING_MAX_CSES];

    unsigned callee_count;
    InlineReport callees[STEERING_MAX_INLINES]; /* each owns its key and name */
};

/* The compilation that this thread is steering, or NULL. */
Compile *compile_current(void);
/* Has this thread's next compilation of the function steered. Takes over the match. */
void compile_expect(Match match);

void match_clear(Match *match);

/* Loads the runtime's JIT and reads its identity, once. */
bool jit_open(void);
/* Also hooks it, once. For a trial it then tells the command what works. */
void jit_hook(bool for_trial);
/* Gives up steering CSEs, because the JIT's data is not as its layout says. */
void jit_disprove_cse(void);
