/* A workload with known effects and known noise, which runs in virtual time.
 *
 * Its decisions are numbered from 0: first the CSEs, then the inlines. A variant is a mask of them,
 * and the logarithm of its cost is the sum of their effects and of their pairs' interactions. Every
 * method has the same decisions, and the methods' logarithms add up. */
#pragma once

#include "explore/conclusion.h"
#include "explore/explore.h"

enum {
    SCRIPT_MOST = 64
};
#define BIT(n) (G_GUINT64_CONSTANT(1) << (n))

typedef struct {
    guint methods, cses, inlines;
    double effects[SCRIPT_MOST];
    double interactions[SCRIPT_MOST][SCRIPT_MOST]; /* [i][j] with i < j */
    int bytes[SCRIPT_MOST];                        /* what each adds to the code's size */
    guint64 needs[SCRIPT_MOST]; /* a CSE exists only while these inlines are kept */
    guint64 inert;              /* these leave the code as it is */
    guint64 crashing;           /* these crash any run */
    guint64 miscompiling;       /* these change what the program prints */
    bool ends_unsafe;           /* the last of SCRIPT_MOST decisions is on offer, as JitOptRepeat */
    guint64 pinned_only;        /* these have no effect in a fresh process */
    guint64 fragile;            /* these are void in half of the fresh processes */

    /* With samples, each method has its part of 90%, and an effect is on its own cost alone. */
    guint samples;      /* in a slice; 0 for timings alone */
    guint64 unaffected; /* methods in which no decision has an effect */
    guint64 unbuilt;    /* methods that cannot be compiled again */
    guint64 allocating; /* these allocate more, which costs a tenth of the whole in the collector */
    bool untimed;       /* slices have no cost */

    double noise;         /* of one slice or process, as a logarithm */
    double drift;         /* amplitude of a slow swell, with a trend on top */
    double outlier_share; /* of runs that take up to three times as long */
    double mode_share, mode_gap;
    double build_seconds, slice_seconds, process_seconds;
} Script;

typedef struct {
    Workload base;
    const Script *script;
    GRand *random;
    double now;
    bool trusts_all; /* as a release did that took every setting for safe */
    guint64 touched; /* the decisions of all trials */
    guint most_together;
    guint builds, slices, processes, void_builds;
} Scripted;

/* One method with that many decisions of no effect, 2% noise, and the pace of a live process. Free
 * it with g_free. */
Script *script_new(guint cses, guint inlines);
/* Adds drift, outliers and two modes. */
void script_make_hostile(Script *script);
/* Random effects, mostly small or harmful, and strong interactions between some pairs. */
void script_make_rugged(Script *script, GRand *random);

/* The logarithm of a variant's true ratio. */
double script_truth(const Script *script, guint64 mask);
guint64 script_mask(const Study *study, guint experiment);

Scripted *scripted_new(const Script *script, guint32 seed);
/* One noisy cost, as a slice would give. */
double scripted_measure(Scripted *scripted, guint64 mask);

/* Explores in memory, with these kinds of decision, until the clock says `deadline`. */
void scripted_spend_on(Scripted *scripted, Exploration *exploration, guint kinds, guint32 seed,
                       double deadline);
/* The same with the default kinds. */
void scripted_spend(Scripted *scripted, Exploration *exploration, guint32 seed, double deadline);
Result *script_explore(const Script *script, Goal goal, double budget, guint32 seed);
/* Searches alone, without confirming, and returns the nominee's mask; 0 if there is none. */
guint64 scripted_nominate(Scripted *scripted, guint32 seed, double seconds);

/* Explores into a store, under a name that is also the key. */
bool script_explore_into(Store *store, const Script *script, const char *name, const char *machine,
                         const ExploreOptions *options, ExploreOutcome *outcome, GError **error);
