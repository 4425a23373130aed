/* Following up a bold change, one that does what the JIT would not and is likely to matter.
 *
 * Such a change often pays only with a second that it makes possible: a forced inline with one of
 * that callee's callees, or code that is not OSR code with unrolling. Alone it shows no gain, so no
 * climb would start from it. */
#pragma once

#include "explore/evidence.h"
#include "explore/search/space.h"

#define BOLD_IMPACT 0.6

/* It starts zeroed. */
typedef struct {
    guint next; /* counts through the default's offers, and then through the experiments */
    guint proposals;
} Follower;

/* Sets `wanted` to an untried variant, or to NULL. It takes about half of the `room` at most. */
bool follow_next(Follower *follower, Space *space, const Evidence *evidence, double room,
                 Changes **wanted, GError **error);
