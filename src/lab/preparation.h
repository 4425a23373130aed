/* What a survey learnt about a subject, and all that later trials need of it. It is stored with
 * the exploration, so that a resumed search compiles the same code for the same methods. */
#pragma once

#include "host/doubts.h"
#include "lab/workload.h"
#include "profile/profile.h"

typedef struct {
    uint8_t mvid[MVID_SIZE];
    uint32_t token;
    char *instantiation;
    char *name;
    Tier tier;      /* under test */
    guint osr_rank; /* a method can have an OSR version for each loop: which one, from 0 */
    double share;   /* see lab/shares.h, as for the next */
    bool even;
    uint64_t live_shape; /* code_hash_shape of the code seen under live PGO; 0 if unknown */
    uint32_t live_size;
    Doubts *doubts;
} HotMethod;

/* When a process's timings are worth taking. Counts are of values as the program gives them. */
typedef struct {
    bool steady;          /* values keep coming once the code has settled; else run to the end */
    bool ends;            /* the program was seen to end by itself */
    uint64_t optimise_ns; /* from the start until the hot methods were in their tiers */
    uint64_t settle_ns;   /* from then until the other hot code stopped changing */
    uint64_t value_ns;    /* that one settled value takes, or the whole run if not steady */
    uint64_t warm_values; /* that came before the code had settled */
    double busy_cpus;     /* by its samples; 0 if too few can be taken for the sample clock */
} SubjectPace;

typedef struct {
    GPtrArray *methods; /* HotMethod, hottest first */
    SubjectPace pace;
    double metric_scale; /* the unit of all stored costs; 0 if there is no metric */
    GBytes *pgo_data;    /* as the runtime wrote it; empty if there is none */
    Doubts *doubts;
} Preparation;

HotMethod *hot_method_new(void);
bool hot_method_is(const HotMethod *hot, const Method *method);
/* "MVID:TOKEN" and the instantiation. The caller frees it. */
char *hot_method_identity(const HotMethod *hot);
/* What the search is told of it. */
WorkloadMethod *hot_method_publish(const HotMethod *hot);

Preparation *preparation_new(void);
void preparation_free(Preparation *preparation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Preparation, preparation_free)

GBytes *preparation_save(const Preparation *preparation);
Preparation *preparation_load(GBytes *bytes, GError **error);
