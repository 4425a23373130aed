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
    REASON_SIZE = 200
};

/* How near an entry has come to being applied. */
typedef enum {
    REACHED_NOTHING,
    REACHED_METHOD,
    REACHED_OPTIMISER,
    REACHED_APPLIED
} Reached;

typedef struct {
    _Atomic Reached reached;
    _Atomic Token token; /* 0 until its module is met; PLAN_ENTRY_SKIPPED after a mismatch */
    atomic_bool warned;
} PlanEntry;

/* Rules, shared by the compilations that began under them. */
typedef struct Rules {
    atomic_uint references;
    struct Rules *under; /* the kept rules that these lie over. Those are never freed */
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
    pthread_mutex_t rules_lock; /* held while a reference is taken, or the rules are replaced */
    _Atomic(Rules *) rules;
    _Atomic(Rules *) overlay; /* those on trial and then those kept, which all come first */
    bool overlay_is_on_trial;
    bool verbose;
    pid_t pid;    /* that was given a plan, or 0 */
    bool replays; /* a recorded profile */

    /* Set once, when first needed. */
    pthread_once_t opened, hooked, told;
    bool is_open;
    char path[PATH_MAX];
    JitImage image;
    const JitLayout *layout;
    char why_no_steering[REASON_SIZE];
} Steer;

extern Steer steer;

typedef struct Compile Compile;
typedef struct JitCopy JitCopy;

struct Compile {
    Match match;
    Compile *outer;   /* the steered compilation within which this one began, or NULL */
    uintptr_t frame;  /* of the wrapper, on the thread's stack */
    JitInfo *runtime; /* NULL if the JIT's calls to it are not intercepted */
    JitCopy *copy;    /* of the JIT, which is to do the work; or NULL */
    const JitMethodInfo *method;
    bool *met;           /* for each change of the rule: whether it took effect */
    const char *problem; /* why the rule could not be followed, or NULL */
    bool optimised;
    bool skipped_tiers, was_for_tier_0; /* it is final code with no tier before it */
    bool provisional;                   /* the agent will have the method compiled again */
    unsigned performed;                 /* CSEs */
    void *states[DECISION_KIND_COUNT];  /* each kind's own, zeroed */
};

/* What the agent does for one row of wire/kinds.h. Only `judge` and `report` are required. */
typedef struct {
    size_t state_size;
    bool lasting; /* a change that one compilation misses, all will */
    /* Once, when the JIT has been hooked; and once before the command is told what works. Either
     * may call jit_give_up. */
    void (*prepare)(void), (*probe)(void);
    /* Whether a plan's change still fits the method's module. */
    bool (*admits)(const Change *change, ModuleId module, Writer *why_not);
    /* Whether a copy of the JIT must compile for this rule (copies.h), and then each number that
     * the copy is to have for a setting. */
    bool (*needs_copy)(const Rule *rule);
    int (*adjust_setting)(Compile *compile, const char *name, int value);
    /* `finish` comes only when there is code, and before it is judged. */
    void (*begin)(Compile *compile), (*finish)(Compile *compile), (*end)(Compile *compile);
    /* Whether the code is as one change of the rule asks, even if another got there first. */
    bool (*judge)(const Compile *compile, size_t index, Writer *why_not);
    /* The records from which the command makes its offers. */
    void (*report)(const Compile *compile, Writer *out);
} KindHooks;

extern const KindHooks *const KIND_HOOKS[DECISION_KIND_COUNT];

/* The compilation that this thread is steering, or NULL. */
Compile *compile_current(void);
/* The same, if this call of the JIT comes from it. */
Compile *compile_asking(const JitInfo *runtime);
/* Has this thread's next compilation of the function steered. Takes over the match. */
void compile_expect(Match match);

void match_clear(Match *match);
/* Only inside a callback. */
bool steer_has_rule(uintptr_t function);

/* Loads the runtime's JIT and reads its identity, once. */
bool jit_open(void);
/* Also hooks it, once. For a trial it then tells the command what works. */
void jit_hook(bool for_trial);
/* Stops steering one kind for good. The first reason stays. */
void jit_give_up(DecisionKind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Why a kind cannot be steered, or NULL. */
const char *jit_obstacle(DecisionKind kind);
