/* Reading a profile for the lab: whether the code has stopped changing, and what to explore. */
#pragma once

#include "lab/options.h"
#include "lab/preparation.h"
#include "profile/tally.h"
#include "symbols/catalog.h"

/* When the last of the code that has a noticeable share was compiled; 0 if there is none. */
uint64_t hot_settled_at(const Profile *profile, const Tally *tally);

bool hot_tier_may_climb(Tier tier);
/* The share of the JIT itself, and of code that a higher tier may yet replace. */
double hot_climbing_share(const Tally *tally);

/* The CodeVersions to explore, one for each method, hottest first; or none. The tally is
 * best made by shares_tally_new. */
GPtrArray *hot_choose(const Profile *profile, const Tally *tally, const LabOptions *options);
double hot_total_share(const Tally *tally, const GPtrArray *chosen);

/* How many OSR versions came before this one, from the same unoptimised code. */
guint hot_osr_rank(const CodeVersion *code);

/* Describes a chosen version for later processes. */
HotMethod *hot_describe(const Profile *profile, const Tally *tally, const CodeVersion *code,
                        const char *pattern);

/* Sentences on why nothing was chosen, with the top methods. The caller frees them. */
char *hot_explain_none(const Profile *profile, const Tally *tally, const LabOptions *options);

/* The hottest method with a noticeable share whose assembly is a Debug build, or NULL. */
const Method *hot_find_debug_build(const Tally *tally, Catalog *catalog);
