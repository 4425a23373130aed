/* A recording split into phases by how its samples shift, with each phase's hot and stale methods.
 * Times here are seconds from the start of the recording. */
#pragma once

#include "host/doubts.h"
#include "listing/stale.h"

#define PHASE_NONE (-1)

typedef struct {
    const Method *method;
    double share;     /* of the phase */
    Tier tier;        /* of the body that took most of its samples there; TIER_UNKNOWN if native */
    bool predates;    /* that body is optimised, and is older than the first phase */
    int optimised_in; /* the phase in which it was optimised, or PHASE_NONE */
    double optimised_s; /* and when; NAN without a phase */
} PhaseMethod;

typedef struct {
    double start_s, end_s;
    uint64_t samples;
    int resembles;   /* the first earlier phase that ran the same code, or PHASE_NONE */
    GArray *methods; /* PhaseMethod, hottest first */
} Phase;

typedef struct {
    const Method *method;
    int phase;    /* the first in which it is stale */
    double share; /* of that phase */
    int optimised_in;
    StaleKind kind;
    uint32_t offset;
    uint64_t expected_samples, fallback_samples;
    char *reason;
} PhaseStale;

/* Points into its profile. */
typedef struct {
    const Profile *profile;
    SampleFilter filter;
    GArray *phases; /* Phase; at least one, and together they cover the filter's window */
    GArray *stale;  /* PhaseStale, each method once */
    Doubts *doubts;
} Phases;

Phases *phases_find(const Profile *profile, const SampleFilter *filter);
void phases_free(Phases *phases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Phases, phases_free)
