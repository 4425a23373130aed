/* The findings of one comparison: one subject under several configurations. Plain data. */
#pragma once

#include "compare/config/advice.h"
#include "compare/runner.h"
#include "host/doubts.h"
#include "stats/estimate.h"
#include "stats/shape.h"

/* One thing measured of one configuration. Values are as the user knows them: a rate stays a rate.
 */
typedef struct {
    GArray *values; /* double, one a run in the order measured; empty if it was not measured */
    double median;
    guint pairs; /* runs with a baseline to compare with; 0 for the baseline itself */
    Ratio ratio; /* of costs, so below 1 is always better. NAN without pairs; 1 for the baseline */
    RatioVerdict verdict;
} Figure;

/* Where a configuration gained or lost. Costs are fractions of the baseline's whole cost. */
typedef struct {
    char *name;
    double before, after;
    Tier tier_before, tier_after;
    bool inlined_before, inlined_after;
} MethodChange;

typedef struct {
    const Config *config;
    char *failure; /* NULL unless a run failed. If the baseline's did, no outcome has figures */
    guint runs;
    Figure figures[FIGURES_MAX];
    double curve[CURVE_POINTS]; /* the metric's median over the runs, at curve_time_s; or NAN */
    /* Set if start-up and steady state disagree: the run length past which the latter decides. */
    double break_even_s;
    Modes modes;      /* of the headline figure's costs */
    char *mode_cause; /* a sentence, if the moment of tier-up explains them */
    GArray *changes;  /* MethodChange, the largest first; NULL if it was not observed */
} ConfigOutcome;

typedef struct {
    char *benchmark;
    char *metric;     /* its pattern, or NULL */
    const char *unit; /* of the metric */
    bool higher_is_better;

    FigureKind headline; /* FIGURE_METRIC or FIGURE_WALL */
    guint figure_count;
    char **counters;         /* the names of the figures from FIGURE_FIRST_COUNTER on */
    ConfigOutcome *outcomes; /* the baseline first */
    guint outcome_count;

    const ConfigOutcome
        *winner;    /* the fastest of those found faster; the baseline if all are slower */
    Advice *advice; /* NULL unless the winner has settings */
    Doubts *doubts;
    double stopped_s; /* when runs were stopped; 0 if they ended by themselves */
    bool under_load;  /* the subject is a server */
    guint runs_made;  /* processes started this time, rather than found in the store */
} Comparison;

/* `configs` must outlive it. */
Comparison *comparison_new(const char *benchmark, const GPtrArray *configs);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

/* A cost of the metric as the program printed it. */
double comparison_metric_value(const Comparison *comparison, double cost);

static inline const Figure *comparison_headline(const Comparison *comparison,
                                                const ConfigOutcome *outcome)
{
    return &outcome->figures[comparison->headline];
}

/* The first configuration that failed, or NULL. */
const ConfigOutcome *comparison_failed(const Comparison *comparison);
