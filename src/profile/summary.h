/* What `report` says about a profile, as plain data: the hot methods under every event, the doubts,
 * and the conclusion. */
#pragma once

#include "host/doubts.h"
#include "profile/tally.h"

typedef struct {
    const MethodTally *tally; /* under the chosen event */
    char *label;              /* the name, with its parameters if an overload is also listed */
    bool is_host; /* most of its total is from starting the runtime, a thread or a task */
} SummaryRow;

typedef struct {
    const Profile *profile;
    SampleFilter filter;
    double from_s, to_s; /* the window, from the start of the recording */
    const Tally *tally;  /* of the chosen event */
    GPtrArray *tallies;  /* Tally, for each event */
    uint64_t *weights;   /* see summary_event_share */
    GArray *rows;        /* SummaryRow, hottest first */
    bool by_total;       /* or by their time with callees */
    Doubts *warnings;    /* sentences on why the figures may mislead */
    char *conclusion;    /* one sentence */
} Summary;

/* The profile must outlive the summary. */
Summary *summary_new(const Profile *profile, const SampleFilter *filter);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* Orders the rows by their time with callees, or by their own. A host's frame, which is around
 * nearly everything, always goes by its own. */
void summary_sort(Summary *summary, bool by_total);

/* Each listed method's place in `rows`, by Method.index. g_free it. */
guint *summary_rows_by_method(const Summary *summary);

static inline const SummaryRow *summary_row(const Summary *summary, guint index)
{
    return &g_array_index(summary->rows, SummaryRow, index);
}

static inline const ProfileEvent *summary_event(const Summary *summary, guint event)
{
    return &g_array_index(summary->profile->events, ProfileEvent, event);
}

/* A method's own share of any event. */
double summary_event_share(const Summary *summary, const Method *method, guint event);

/* Adds a doubt if samples were lost. */
void summary_doubt_lost(const Profile *profile, Doubts *doubts);

/* The tier in which most of these weights lie. */
Tier tier_hottest(const uint64_t weights[TIER_COUNT]);
