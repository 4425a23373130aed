/* The profiles of the two sides. A side is sampled in several processes where that is possible,
 * because Dynamic PGO gives the same program other code from one process to the next. What differs
 * between two takes of one side is then no difference between the sides. */
#pragma once

#include "diff/result.h"
#include "profile/tally.h"
#include "symbols/catalog.h"

enum {
    MOST_TAKES = 2
};

typedef struct {
    Profile *profile;
    SampleFilter filter;
} Take;

typedef struct {
    Take of[SIDES][MOST_TAKES];
    guint count;             /* of each side */
    bool sets_warm_up_apart; /* code that waits to be optimised counts for no method */
    Catalog *catalog;
    const char *const *also_own; /* see ownership_new */
} Takes;

static inline void takes_clear(Takes *takes)
{
    for (Side side = 0; side < SIDES; side++)
        for (guint take = 0; take < MOST_TAKES; take++)
            g_clear_pointer(&takes->of[side][take].profile, profile_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Takes, takes_clear)
