/* Where the findings of `explain` point: for each, the method to vary and the decisions that could
 * take its cost away. The search tries those first, or, to prove the findings, no others. */
#pragma once

#include "decision/decision.h"
#include "explain/finding.h"
#include "profile/tally.h"

typedef struct {
    const Finding *finding; /* only to tell whose it is; it may be gone */
    const char *kind;       /* the finding's; interned */
    double share;
    char *method;  /* what the WorkloadMethod.identity of the method to vary begins with */
    char *callee;  /* the name of the callee that it is about, or NULL */
    uint32_t line; /* 0 if unknown, or in an inlinee */
} Lead;

typedef struct {
    GArray *items;
    bool only; /* what no lead points at is not tried */
} Leads;

Leads *leads_new(bool only);
void leads_free(Leads *leads);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leads, leads_free)

/* Replaces them by those of the findings that matter, or of all. */
void leads_take(Leads *leads, const Explanation *explanation, bool all);
/* The same for a profile that is not explained yet. As LabOptions.surveyed. */
void leads_find(const Profile *profile, const SampleFilter *filter, Catalog *catalog, void *leads);
/* Whether any is in that method. As LabOptions.admits. */
bool leads_admit(const Method *method, void *leads);

static inline const Lead *leads_at(const Leads *leads, guint index)
{
    return &g_array_index(leads->items, Lead, index);
}

bool lead_points_at(const Lead *lead, const char *identity, const Decision *decision);
/* Gives the offers that are pointed at the feature FEATURE_FINDING, and drops any others that are
 * not to be tried. */
void leads_mark(const Leads *leads, const char *identity, GPtrArray *offers);

/* A method's name without its type arguments or parameters. The caller frees it. */
char *method_bare_name(const char *name);

/* Equal for leads that allow the same decisions. The caller frees it. */
char *leads_text(const Leads *leads);
