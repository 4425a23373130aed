/* Which codes to time next, and timing them.
 *
 * Every code gets a slice. After that a code gets more only while it might still beat the leader,
 * so losers are dropped early and the slices go to the few that matter. */
#pragma once

#include "explore/search/model.h"
#include "explore/trials.h"

/* Besides the default. Larger blocks spend less on it; smaller ones are closer to it in time. */
enum {
    BLOCK_CODES = 6,
    MOST_TOGETHER = 8 /* methods that are varied at once */
};

typedef struct {
    guint codes[BLOCK_CODES];
    guint count;
} Block;

typedef struct Race Race;

/* The evidence and the model must outlive it. */
Race *race_new(Trials *trials, guint study, const Evidence *evidence, const Model *model);
void race_free(Race *race);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Race, race_free)

/* Each of these adds codes until the block has `limit`, or there are no more of its sort. */

/* Codes that have never been timed. */
void race_add_new(const Race *race, Block *block, guint limit);
/* The leader while it is in doubt, its simplest equal, and the codes likeliest to beat it. */
void race_add_contenders(const Race *race, Block *block, guint limit);
/* Codes with too few slices for the report, which quotes single decisions and the variant without
 * CSEs. With `all`, any code with fewer than three. */
void race_add_thin(const Race *race, Block *block, guint limit, bool all);

/* Times each race's block and its default, in a random order of its own and all in the same slices,
 * and adds the slices to the studies. */
bool race_run(Race *const *races, const Block *blocks, guint count, GError **error);

/* Whether the default of one of several methods could not be timed, so that others go on without.
 */
bool race_is_given_up(const Race *race);
