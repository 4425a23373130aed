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
/* The same, and for each sample that the filter accepts, sets its node in `leaves`. */
GArray *call_tree_with_leaves(const Profile *profile, const SampleFilter *filter, bool by_tier,
                              guint *leaves);

/* By Method.index, the weight for which a frame only hosts the work: it lies outside the outermost
 * frame of the JIT, of a helper, or of managed code other than the thread pool's. g_free it. */
uint64_t *call_hosting_weights(const Profile *profile, const SampleFilter *filter);

typedef struct {
    const Method *method;
    uint64_t weight;
} CallEdge;

/* CallEdges, heaviest first: who called the method, or whom it called. */
GArray *call_edges_new(const Profile *profile, const SampleFilter *filter, const Method *method,
                       bool callers);
