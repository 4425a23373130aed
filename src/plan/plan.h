/* A plan: confirmed winners as a small JSON file, which `jitscope run` applies to a new process.
 * Each entry names the runtime, JIT and IL that it was proved on. docs/commands/run.md has the
 * format. */
#pragma once

#include "decision/decision.h"
#include "host/doubts.h"

enum {
    PLAN_VERSION = 1
};

/* The fields of a target, which colons separate. Then comes the method's key in its older form,
 * unless the target is old itself. */
enum {
    TARGET_ASSEMBLY,
    TARGET_KEY,
    TARGET_RUNTIME,
    TARGET_JIT,
    TARGET_FIELDS
};

typedef struct {
    json_t *document; /* always a valid one */
    json_t *present;  /* its members are the keys of methods that are known to exist */
} Plan;

typedef struct {
    const char *method; /* its readable name */
    const char *target; /* Compilation.plan_target */
    const Variant *variant;
    const GPtrArray *decisions; /* Decision: any that describe the variant's changes. May be NULL */
    const char *benchmark;      /* what it was confirmed on. May be NULL */
    const char *goal;           /* "speed" or "size" */
    double ratio, ratio_low, ratio_high; /* NAN if not measured */
} PlanWinner;

Plan *plan_new(void);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* A method has one entry: of two winners for it, the one with the lower ratio stays. */
bool plan_add(Plan *plan, const PlanWinner *winner, GError **error);
guint plan_size(const Plan *plan);
/* Whether it has the very entry that plan_add makes of this winner. */
bool plan_has(const Plan *plan, const PlanWinner *winner);

/* Drops the entry with just these changes, if it was proved on this benchmark and for this goal.
 * Either may be NULL for any. Returns whether there was one. */
bool plan_drop(Plan *plan, const PlanWinner *loser);
/* Drops the entries with an unsafe change. Those, and entries without changes, get a note,
 * which says that the entry was "skipped" or "dropped". */
void plan_drop_unsafe(Plan *plan, const char *verb, Doubts *notes);
/* Brings in new winners. An earlier entry for a method gives way only to a better or a newer figure
 * for the same goal; a note says so when it does not. */
void plan_merge(Plan *plan, const Plan *winners, Doubts *notes);

/* Gives the entries for a target's method its present key, where they have the older form, which
 * any edit in the assembly voids. They are then not taken for an overload's former IL. */
void plan_renew_keys(Plan *plan, const char *target);

/* One entry. It borrows from the plan. */
typedef struct {
    const char *method; /* may be NULL */
    const char *assembly, *key, *jit;
    GPtrArray *changes; /* fingerprints */
    double ratio;       /* infinite if it does not say */
} PlanEntry;

/* PlanEntry, for those that have changes. The caller frees it. */
GArray *plan_list(const Plan *plan);

/* Masks the command lines that its entries were proved on; see host/secrets.h. */
void plan_hide_secrets(Plan *plan);

/* Whether both entries would apply to the same method in the same process. */
bool plan_entries_collide(const json_t *a, const json_t *b);

/* Whether two fingerprints are equal but for the hash of a callee's IL. */
bool plan_changes_alike(const char *a, const char *b);

/* The file's content. The caller frees it. */
char *plan_format(const Plan *plan);

/* Errors start with "NAME:LINE: ". */
Plan *plan_parse(const char *text, size_t size, const char *name, GError **error);
Plan *plan_load(const char *path, GError **error);

/* The plan in the flat form that the agent reads from its environment. The caller frees it. */
char *plan_flatten(const Plan *plan);
