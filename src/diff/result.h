/* What differs between two builds of one subject. Plain data, which needs no profile once made.
 *
 * Costs are fractions of the old side's whole cost, so a method's `part` is what it adds to the
 * ratio. For recordings, which hold no count of the work done, each side's costs add up to 1. */
#pragma once

#include "host/doubts.h"
#include "listing/listing.h"
#include "stats/estimate.h"

typedef enum {
    SIDE_OLD,
    SIDE_NEW,
    SIDES
} Side;

static inline Side side_other(Side side)
{
    return side == SIDE_OLD ? SIDE_NEW : SIDE_OLD;
}

static inline const char *side_name(Side side)
{
    return side == SIDE_OLD ? "old" : "new";
}

/* One thing that differs in a method. */
typedef struct {
    const char *kind; /* a finding's, or one of those in docs/commands/diff.md */
    const char *text;
    const char *remedy, *evidence; /* may be NULL, and so may `file` and `source` */
    const char *file, *source;
    uint32_t line;
    Side side;     /* whose line that is */
    double weight; /* ranks it: about the fraction of the method's part that it accounts for */
} Change;

typedef enum {
    BASIS_UNKNOWN,  /* it is no method, or its assemblies or its code are not at hand */
    BASIS_IL,       /* its IL changed, or that of a method of the user's that counts for it */
    BASIS_COMPILED, /* the same IL compiled differently */
    BASIS_SAME,     /* the same code ran more, or slower */
} Basis;

/* "unknown", "il-changed", "compiled-differently" or "same-code". */
const char *basis_name(Basis basis);

typedef struct {
    const char *name, *signature;
    const char *written; /* the name as in C# */
    double costs[SIDES];
    Basis basis;
    GArray *changes;          /* Change, the likeliest cause first; never empty */
    Listing *listings[SIDES]; /* of the hottest code that holds it; both or neither */
    bool *own[SIDES];         /* its hot instructions in a listing that inlines it; else NULL */
} MethodDelta;

static inline double method_delta_part(const MethodDelta *method)
{
    return method->costs[SIDE_NEW] - method->costs[SIDE_OLD];
}

static inline const Change *method_delta_change(const MethodDelta *method, guint index)
{
    return &g_array_index(method->changes, Change, index);
}

/* A node of the two sides' merged stacks. */
typedef struct {
    const char *name;
    int parent;          /* comes before it; -1 for the root */
    int method;          /* its index in Difference.methods, or -1 */
    double costs[SIDES]; /* in it and under it */
} FlameFrame;

typedef enum {
    GATE_NONE,
    GATE_PASSED,
    GATE_UNCLEAR,
    GATE_FAILED
} Gate;

/* NULL, "passed", "unclear" or "failed". */
const char *gate_name(Gate gate);

typedef enum {
    DIFFERENCE_TIMED,
    DIFFERENCE_SHARES, /* of two recordings */
    DIFFERENCE_ADDED,  /* a benchmark of the new side alone */
    DIFFERENCE_REMOVED,
    DIFFERENCE_SKIPPED, /* after Ctrl-C */
    DIFFERENCE_FAILED,
} DifferenceStatus;

typedef struct {
    char *name; /* the benchmark's; else NULL */
    DifferenceStatus status;
    char *failure;

    Ratio ratio; /* new over old; NAN unless timed */
    RatioVerdict verdict;
    Gate gate;
    guint pairs;
    double medians[SIDES]; /* as the program printed them, in `unit` */
    const char *unit;      /* "s" for the wall time, "us/op", or "" */
    /* If the verdict or the gate is unclear: about what would decide it, or INFINITY. Else NAN. */
    double deciding_budget_s;

    double total;    /* the new side's costs together; NAN if it was not sampled */
    GArray *methods; /* MethodDelta, the most slowed first */
    GArray *flame;   /* FlameFrame; empty without stacks */
    Doubts *doubts;
    GStringChunk *strings;
} Difference;

Difference *difference_new(const char *name, DifferenceStatus status);
void difference_free(Difference *difference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Difference, difference_free)

void method_delta_clear(MethodDelta *method);

static inline const MethodDelta *difference_method(const Difference *difference, guint index)
{
    return &g_array_index(difference->methods, MethodDelta, index);
}

/* The part of the change that no listed method has. */
double difference_rest(const Difference *difference);

/* Strings that live as long as the difference. NULL is kept as NULL. */
const char *difference_keep(Difference *difference, const char *text);
const char *difference_text(Difference *difference, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* All that one `diff` found. */
typedef struct {
    char *labels[SIDES]; /* the commands, files, projects or revisions */
    bool is_suite;
    double max_ratio;       /* 0 without a gate */
    GPtrArray *differences; /* Difference; one unless it is a suite */
} Diff;

Diff *diff_new(void);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* The worst of its differences' gates. */
Gate diff_gate(const Diff *diff);

/* Masks the command lines and all that quotes the program; see host/secrets.h. */
void diff_hide_secrets(Diff *diff, bool has_commands);
