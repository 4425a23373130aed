/* Something that runs and yields timings: all that the search knows of the program under study.
 *
 * A workload has one or more hot methods, and does four things with a variant of one of them:
 *
 *   build    compile it under the pinned profile, and say what came out
 *   slice    time it briefly, in whatever way is cheapest, to be compared with neighbouring slices
 *   confirm  time it and the default in a fresh process each, under the user's own settings
 *   check    see whether the program behaves as it does with the default
 *
 * The workload owns the clock, so a scripted one runs in virtual time. An implementation embeds a
 * Workload as its first member. It judges nothing: order, repetition and statistics are the
 * caller's.
 *
 * A trial that goes wrong because of its variant is an Outcome, and the workload stays usable.
 * A GError means that nothing more can be measured (the default itself fails, or Ctrl-C). */
#pragma once

#include "decision/decision.h"
#include "host/doubts.h"
#include "record/clock/reading.h"

#include <glib.h>
#include <stdbool.h>

typedef enum {
    OUTCOME_OK,
    OUTCOME_VOID,    /* the variant was not applied in full, or no timing fell in the right tier */
    OUTCOME_CRASHED, /* the program died, which may be a JIT bug */
    OUTCOME_MISCOMPILED, /* the program did something else than with the default code */
    OUTCOME_HUNG,        /* the program stopped answering within the time-out */
} Outcome;

enum {
    WORKLOAD_DETAIL_SIZE = 400
};

typedef struct {
    Outcome outcome;
    char detail[WORKLOAD_DETAIL_SIZE]; /* for any outcome but OK: "killed by SIGSEGV" */
    guint64 code_hash;                 /* with addresses masked: equal hashes are equal code */
    guint code_size;
    guint num_cse;
    double perf_score; /* NAN if unknown */
    GPtrArray *offers; /* Decision: what this compilation could change. Owned; may be NULL */
    GBytes *listing;   /* as listing_save writes it. Owned; may be NULL */
} Build;

/* What came of one slice, or of one process of a confirmation. */
typedef struct {
    Outcome outcome;
    char detail[WORKLOAD_DETAIL_SIZE];
    double cost; /* positive, and lower is better. A slice with samples may have 0: none */
    SampleReading samples; /* slices only, and zero where the sample clock was not read */
    guint64 first_index;   /* of the timings that it rests on, in a process of its own */
    /* Confirmation only: the code of the methods under test, together. 0 if unknown. */
    guint64 code_hash;
    guint code_size;
    double slowness; /* of the CPU that a process of its own met (run/yardstick.h), or 0 */
    guint culprit;   /* of a void confirmation: 1 + the method whose code was amiss, or 0 */
    bool is_refuted; /* of a void check: it found that the gain does not hold, and says why */
} Measurement;

typedef struct {
    char *identity; /* the same in every process: MVID, token and instantiation */
    char *name;
    char *tier;   /* as the interface spells it: "Tier1" */
    double share; /* of the samples, with those of its stubs and small callees */
    bool joins;   /* it may be in slice_together. This can change at any call */
    /* What a plan must say of the method besides its changes (runtime, JIT, IL), as text that is
     * kept in the store, so that a plan can be written without running anything. May be NULL. */
    char *plan_target;
    Doubts *doubts; /* such as that pinned and live code differ */
} WorkloadMethod;

typedef struct Workload Workload;

typedef struct {
    /* Seconds since any fixed moment. */
    double (*now)(Workload *workload);

    /* An empty variant is the default. `build` arrives zeroed. */
    bool (*build)(Workload *workload, guint method, const Variant *variant, Build *build,
                  GError **error);

    /* The other methods run their default code meanwhile. A resumed search slices variants that an
     * earlier process built. Two slices of one variant in a row should still be placed afresh. */
    bool (*slice)(Workload *workload, guint method, const Variant *variant, Measurement *result,
                  GError **error);

    /* Two new processes with no pinned profile, started in this order and timed on equal work. A
     * side has an entry for each method: NULL for one that is not under test, and an empty variant
     * for the default of one that is. If one side is void, the other may have no cost. */
    bool (*confirm)(Workload *workload, const Variant *const *const sides[2],
                    Measurement results[2], GError **error);

    /* Ends every process that the workload started. */
    void (*free)(Workload *workload);

    /* Takes one side, as above. The outcome is OK, MISCOMPILED or VOID, with no cost. Optional. */
    bool (*check)(Workload *workload, const Variant *const *variants, Measurement *result,
                  GError **error);

    /* One slice with several methods varied at once, each read from the sample clock. Variants and
     * results are by method, as above. Needed only if a method `joins`. */
    bool (*slice_together)(Workload *workload, const Variant *const *variants, Measurement *results,
                           GError **error);

    /* Once, when the budget is spent, for a process that outlives the workload. The winners are by
     * method, as above, or NULL if there are none. Optional. */
    bool (*leave)(Workload *workload, const Variant *const *winners, GError **error);
} WorkloadOps;

struct Workload {
    const WorkloadOps *ops;
    GPtrArray *methods;        /* WorkloadMethod, hottest first, never empty */
    const char *unit;          /* of a cost: "us/op", "s", or "" for a metric */
    double check_seconds;      /* that a check is expected to take */
    double pair_seconds;       /* likewise for a pair of a confirmation; 0 if unknown */
    double least_pair_seconds; /* a fresh process tiers up by the call, and a swap at once */
    /* The three below may change at any call. They are read when results are saved. */
    bool live;      /* slices are swapped within one process, rather than a process each */
    Doubts *doubts; /* about the workload as a whole. May be NULL */
    /* Whatever makes a later workload compile the same code for the same methods (the choice of
     * methods, the pinned profile). The store keeps it and hands it back on resuming. May be NULL.
     */
    GBytes *preparation;
};

void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Zeroed, with an empty list of doubts. */
WorkloadMethod *workload_method_new(void);
void workload_method_free(WorkloadMethod *method);

void build_clear(Build *build);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Build, build_clear)

/* Whether the variant harmed the program. */
static inline bool outcome_is_failure(Outcome outcome)
{
    return outcome > OUTCOME_VOID;
}

/* "ok", "void", "crashed", "miscompiled" or "hung". */
const char *outcome_name(Outcome outcome);
