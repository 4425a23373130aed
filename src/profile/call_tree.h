/* The sampled stacks merged from their outermost frames in, as a flame graph draws them. */
#pragma once

#include "profile/tally.h"

typedef struct {
    const Method *method; /* NULL for the root */
    Tier tier;
    guint parent;
    uint64_t samples, weight; /* that ended here */
    uint64_t total_weight;
} CallNode;

/* CallNodes, each after its parent; node 0 is the root. With `by_tier` each tier of a method is a
 * node of its own. Successive frames in the same library without symbols count as one. */
GArray *call_tree_new(const Profile *profile, const SampleFilter *filter, bool by_tier);

typedef struct {
    const Method *method;
    uint64_t weight;
} CallEdge;

/* CallEdges, heaviest first: who called the method, or whom it called. */
GArray *call_edges_new(const Profile *profile, const SampleFilter *filter, const Method *method,
                       bool callers);
