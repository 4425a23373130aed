/* Why a sample fell where it did: which call of ordinary managed code it was serving, and how. */
#pragma once

#include "profile/profile.h"

typedef struct {
    /* What that call asked for, so memset under an allocation counts as the allocation. ROLE_NONE
     * if the sample fell in ordinary managed code, or in the kernel on its behalf. */
    CodeRole role;
    bool collecting; /* it fell in a collection, which the call set off */
    /* The nearest ordinary managed caller, whose call ends at site->address. NULL if it is not
     * known, on the runtime's own threads, and if the sample itself is in ordinary managed code. */
    const Frame *site;
    guint depth; /* of `site`, for profile_frame() */
} SampleCause;

/* While an exception is dispatched, the site is the `throw`, whatever code the dispatch runs. */
SampleCause sample_cause(const Profile *profile, const Sample *sample);
