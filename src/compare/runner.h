/* What one process of a comparison yields, as plain data, and the seam behind which it is run.
 *
 * A RunSummary is timed with nothing of ours inside the process. An Observation is a separate
 * process under the agent and the sampler: it says where the time went, and never enters a verdict.
 */
#pragma once

#include "compare/config/config.h"
#include "wire/messages.h"

typedef enum {
    FIGURE_METRIC,  /* the steady state: the median cost in the last third of the run */
    FIGURE_WALL,    /* seconds; absent if the run was stopped */
    FIGURE_CPU,     /* seconds */
    FIGURE_MEMORY,  /* bytes resident at the peak */
    FIGURE_STARTUP, /* seconds from the launch to the first value, or to a server's readiness */
    FIGURE_SETTLE,  /* seconds from the launch to the steady state */
    FIGURE_FIRST_COUNTER,
    COUNTERS_MAX = 16,
    FIGURES_MAX = FIGURE_FIRST_COUNTER + COUNTERS_MAX,
} FigureKind;

/* A warm-up curve has a point for each of these spans of time, which grow by a quarter each. */
enum {
    CURVE_POINTS = 64,
    MILESTONES = 160, /* counts of timings, which grow by an eighth each */
};

typedef struct {
    double elapsed_s;            /* what it took from the budget */
    double figures[FIGURES_MAX]; /* costs, so lower is better; NAN where there is none */
    double lag_s;   /* how far behind it fell of a process that is steady from its launch; or NAN */
    bool unsettled; /* the metric was still moving at the end */
    double curve[CURVE_POINTS]; /* the median cost in each span; NAN where there is none */
    guint64 timings;            /* how many it gave */
    /* What FIGURE_METRIC would be had it stopped at each milestone; NAN past those it reached. */
    double milestones[MILESTONES];
} RunSummary;

/* A run with no figures. */
RunSummary run_summary_empty(void);

typedef struct {
    char *id; /* the same in every process */
    char *name;
    double share;
    Tier tier;          /* where most of its samples fell; TIER_UNKNOWN unless it is managed */
    double optimised_s; /* from the launch to its last tier; INFINITY if it never got there */
    bool inlined;       /* into a method that took samples */
} ObservedMethod;

typedef struct {
    double elapsed_s;
    double cost;         /* its metric, or else its wall time */
    double metric_scale; /* the unit of all costs of the comparison, as metric_scale gives it */
    double stopped_s;    /* when it was stopped; 0 if it ended by itself */
    guint64 samples;     /* in the steady state if there is a metric, else in the whole run */
    char *runtime_path;  /* of libcoreclr.so; NULL without the agent */
    GArray *methods;     /* ObservedMethod, hottest first */
} Observation;

Observation *observation_new(void);
void observation_free(Observation *observation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Observation, observation_free)

/* NULL if it has no such method. */
const ObservedMethod *observation_method(const Observation *observation, const char *id);

/* Runs processes; the tests script one instead. A process that yields a metric is stopped after
 * `stop_s` unless that is 0. A failure of the program is an error, and so is Ctrl-C. */
typedef struct Runner Runner;
struct Runner {
    bool (*run)(Runner *runner, const Config *config, double stop_s, RunSummary *run,
                GError **error);
    Observation *(*observe)(Runner *runner, const Config *config, double stop_s, GError **error);
    /* Whether the program may use other data under it than was seen so far. May be NULL. */
    bool (*may_read_more)(Runner *runner, const Config *config);
    /* If set, makes each round of two configurations in place of `run`. `first` is the one to
     * start, and a failure counts as the baseline's. */
    bool (*run_pair)(Runner *runner, guint first, RunSummary runs[2], GError **error);
};
