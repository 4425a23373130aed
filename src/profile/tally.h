/* Counts a profile's samples by method, tier, code version and kind, over a window of time. */
#pragma once

#include "profile/profile.h"

typedef struct {
    guint event;          /* index in Profile.events */
    uint64_t from, to;    /* from <= time < to; a `to` of 0 means no end */
    bool iterations_only; /* only samples inside Profile.iterations */
    uint32_t pid;         /* only this process; 0 for all */
} SampleFilter;

bool sample_filter_accepts(const SampleFilter *filter, const Profile *profile,
                           const Sample *sample);
/* The index of the first sample past the filter's window. */
guint sample_filter_end(const SampleFilter *filter, const Profile *profile);

/* A `weight` is a sum of periods. The kernel varies the period to hold the frequency, so counting
 * samples would misjudge events that come in bursts. */
typedef struct {
    const Method *method;
    uint64_t samples;
    uint64_t weight;
    uint64_t tier_weight[TIER_COUNT];
    uint64_t total_weight;      /* with its callees; equals `weight` without stacks */
    const CodeVersion *hottest; /* NULL if it was only ever a caller */
} MethodTally;

typedef struct {
    uint64_t samples;
    uint64_t weight;
    uint64_t kind_weight[CODE_KIND_COUNT];
    uint64_t tier_weight[TIER_COUNT]; /* of managed code */
    uint64_t *process_weight;         /* by Process.index */
    GArray *methods;                  /* MethodTally, hottest first */
    uint64_t *code_weight;            /* by CodeVersion.index */
    guint code_count;
} Tally;

/* A NULL filter takes every sample of the first event. */
Tally *tally_new(const Profile *profile, const SampleFilter *filter);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

static inline const MethodTally *tally_method(const Tally *tally, guint rank)
{
    return &g_array_index(tally->methods, MethodTally, rank);
}

/* `weight` as a fraction of the whole; 0 if there are no samples. */
double tally_share(const Tally *tally, uint64_t weight);

/* The managed methods with code that match `pattern` (NULL matches all): the hottest first, then
 * those without samples. Free the array with g_ptr_array_unref. */
GPtrArray *tally_find_methods(const Tally *tally, const Profile *profile, const char *pattern);
