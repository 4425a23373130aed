/* Steering the JIT of a target: the command's side.
 *
 * Rules say which variant each steered method gets. They reach the agent at launch, in a variable,
 * or later, in a message; either way they hold for every compilation of that method from then on,
 * in every tier and instantiation. The empty variant changes nothing and only observes.
 *
 * For each such compilation the agent answers with a Compilation, just before it announces the
 * code version. The code's address joins the two. */
#pragma once

#include "decision/decision.h"
#include "symbols/catalog.h"
#include "target/target.h"
#include "wire/steering.h"

typedef struct SteeringRules SteeringRules;

SteeringRules *steering_rules_new(void);
void steering_rules_free(SteeringRules *rules);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SteeringRules, steering_rules_free)

/* Replaces the method's rule. A NULL variant removes it. */
void steering_rules_set(SteeringRules *rules, const uint8_t *mvid, uint32_t token,
                        const Variant *variant);
/* As wire/steering.h has them. Free it. */
char *steering_rules_text(const SteeringRules *rules);
/* "NAME=VALUE", for the environment of a target that is launched with the agent. Free it. */
char *steering_rules_variable(const SteeringRules *rules);

typedef struct {
    char *runtime_version; /* "10.0.12" */
    char *build_id;        /* of libclrjit.so, in hexadecimal */
    /* For each kind, NULL if it can be varied, or else a sentence that says why not. */
    char *unavailable[DECISION_KIND_COUNT];
} JitIdentity;

/* From the body of the agent's message; NULL if that is malformed. */
JitIdentity *jit_identity_decode(Cursor body);
void jit_identity_free(JitIdentity *jit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JitIdentity, jit_identity_free)

typedef struct {
    uint32_t pid;
    uint64_t function_id;
    uint64_t code_start;
    uint32_t code_size;
    char *variant; /* the text of the variant that was in force */
    /* Whether every change met its decision and took effect. A trial is void otherwise. Unoptimised
     * code has no decisions, and OSR code may lack some: judge the tier under test alone. */
    bool applied;
    char *why_not;    /* NULL if applied */
    bool provisional; /* the agent will have the method compiled again, so wait for that code */
    guint num_cse;    /* performed */
    const JitIdentity *jit;
    char *plan_target; /* the runtime, JIT and IL, for plan_add. NULL if there is no file */
    GBytes *report;    /* the agent's message, from which the offers are made on demand */
} Compilation;

/* From the body of the agent's message; NULL if that is malformed. It borrows `jit`. */
Compilation *compilation_decode(Cursor body, const JitIdentity *jit);
void compilation_free(Compilation *compilation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Compilation, compilation_free)

typedef struct Steering Steering;

/* Listens to the target from now on. Free it before the target. */
Steering *steering_new(Target *target);
void steering_free(Steering *steering);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Steering, steering_free)

/* Replaces all the rules of one live process. Requests are served in order, so asking the target
 * to recompile the method right after this is a swap. */
bool steering_send(Steering *steering, uint32_t pid, const SteeringRules *rules, GError **error);

/* NULL until the first steered method of that process begins to compile. Where nothing can be
 * steered, as in a single-file program, this comes with the reason and no compilation follows. */
const JitIdentity *steering_jit(const Steering *steering, uint32_t pid);
/* The compilation that made the code at this address, or NULL if that code was not steered. */
const Compilation *steering_compilation(const Steering *steering, uint32_t pid,
                                        uint64_t code_start);
/* Frees the compilations so far, which pile up over thousands of swaps. */
void steering_forget(Steering *steering);

/* A method that the finished code has inlined, from its inline tree. */
typedef struct {
    uint64_t function_id; /* may be 0 if the MVID and token are given */
    const uint8_t *mvid;
    uint32_t token;
} Inlinee;

/* What a kind is given to make its offers from. */
struct Offering {
    const CompilationReport *report;
    const Inlinee *inlinees;
    size_t inlinee_count;
    CatalogModule *module;
    GPtrArray *offers;
};

/* Gives a decision the source line of a place in a method of the module, if the PDB has it. */
void offering_locate(const Offering *offering, Decision *decision, uint32_t token,
                     int32_t il_offset);
/* Labels a decision with what it does and where, before it is added. */
void offering_label(const Offering *offering, Decision *decision, const char *what, bool inlined);

/* The Decisions that this compilation has on offer, beyond those of its variant; the caller frees
 * the array. The JIT asks about more calls than it inlines, so pass the code's inlinees; with NULL,
 * all that it asked about are offered. The module, which may be NULL, supplies source lines. */
GPtrArray *compilation_offers(const Compilation *compilation, const Inlinee *inlinees,
                              size_t inlinee_count, CatalogModule *module);
