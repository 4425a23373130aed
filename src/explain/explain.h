/* Says why a profile's time went where it did: runs every kind of finding, and ranks the results.
 */
#pragma once

#include "explain/finding.h"
#include "profile/tally.h"
#include "symbols/catalog.h"

typedef struct {
    SampleFilter filter;
    const Method *focus;         /* look only in and under it; or NULL */
    const char *const *also_own; /* see ownership_new */
    bool is_fine;                /* list smaller findings too, to look at single methods */
} ExplainOptions;

/* Never NULL: what could not be seen becomes a doubt. The profile must outlive the result. */
Explanation *explain_profile(const Profile *profile, Catalog *catalog,
                             const ExplainOptions *options);
