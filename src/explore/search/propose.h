/* Which variant to build next. Each source is asked in turn, and the first untried proposal is
 * taken:
 *
 *   screen     no CSEs at all; then each decision alone, likeliest first, or in bundles if need be
 *              Once the likely ones are tried, what they make possible comes first (follow.h)
 *   combine    the leader with every change that the model expects to help
 *   enumerate  every subset of the default's CSEs, if they fit the time that is left
 *   climb      the leader's neighbours, most promising first
 *   wander     a few changes away from the leader, chosen as the model's doubts allow
 *
 * On coarse evidence, every further code is one more chance of a lucky one and takes slices from
 * the rest. So there is no enumerating or wandering, and a leader is followed only once it stands
 * out. */
#pragma once

#include "explore/search/follow.h"
#include "explore/search/model.h"
#include "explore/search/space.h"

typedef enum {
    SOURCE_SCREEN,
    SOURCE_COMBINE,
    SOURCE_ENUMERATE,
    SOURCE_CLIMB,
    SOURCE_WANDER,
    SOURCE_NONE, /* nothing is left to try */
} Source;

typedef struct {
    Source source;
    Changes *wanted; /* owned; NULL for SOURCE_NONE */
} Proposal;

typedef struct {
    Space *space;
    const Evidence *evidence;
    const Model *model;
    GRand *random;
    bool among_many; /* its method is a part of the whole that can be varied with others */
    /* These start at 0. */
    Follower follower;
    guint64 next_subset;
    guint wandered_out; /* one more than the leader from which wandering last found nothing */
} Proposer;

/* `room` is about how many more variants there is time for. */
bool propose_next(Proposer *proposer, double room, Proposal *proposal, GError **error);

/* The changes that refuse every CSE that the default performs. */
Changes *study_without_cses(const Study *study);
