/* What each decision did, measured directly rather than read from the search's model.
 *
 * Two experiments that differ in one decision alone are a match for it. Its effect is the weighted
 * mean of the differences over all its matches in which the code changed. */
#pragma once

#include "explore/evidence.h"

typedef struct {
    const Decision *decision;
    guint matches;      /* in which the code changed and both sides were measured */
    bool inert;         /* it has matches, and the code changed in none */
    Ratio ratio;        /* with it over without it; NAN without a match */
    int alone;          /* the experiment with only this change, or NO_EXPERIMENT */
    Ratio alone_ratio;  /* that experiment's */
    double size_change; /* bytes, averaged over the matches; NAN without one */
} Effect;

/* An Effect for each decision that the default offers or that was tried, the most helpful first. */
GArray *effects_find(const Evidence *evidence);
