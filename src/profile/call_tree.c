/* A hash set finds a node's child, so the tree grows in time linear in the number of frames. */
#include "profile/call_tree.h"

#include "host/order.h"

typedef struct {
    const Method *method;
    Tier tier;
    guint parent;
    guint node;
} Child;

static guint child_hash(const void *pointer)
{
    const Child *child = pointer;
    return (child->parent * 2654435761U) ^ (child->method->index * TIER_COUNT + child->tier);
}

static gboolean child_equal(const void *left, const void *right)
{
    const Child *a = left, *b = right;
    return a->method == b->method && a->tier == b->tier && a->parent == b->parent;
}

static guint child_find(GArray *nodes, GHashTable *children, Child wanted)
{
    const Child *child = g_hash_table_lookup(children, &wanted);
    if (child)
        return child->node;
    wanted.node = nodes->len;
    g_hash_table_add(children, g_memdup2(&wanted, sizeof wanted));
    CallNode node = {wanted.method, wanted.tier, wanted.parent};
    g_array_append_val(nodes, node);
    return wanted.node;
}

/* Level 0 is where the sample fell, and level 1 its caller. */
static const CodeVersion *sample_level(const Profile *profile, const Sample *sample, guint level)
{
    return level ? profile_frame(profile, sample, level - 1)->code : sample->code;
}

GArray *call_tree_new(const Profile *profile, const SampleFilter *filter, bool by_tier)
{
    return call_tree_with_leaves(profile, filter, by_tier, NULL);
}

GArray *call_tree_with_leaves(const Profile *profile, const SampleFilter *filter, bool by_tier,
                              guint *leaves)
{
    GArray *nodes = g_array_new(false, true, sizeof(CallNode));
    g_array_set_size(nodes, 1);
    g_autoptr(GHashTable) children = g_hash_table_new_full(child_hash, child_equal, g_free, NULL);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        if (!sample_filter_accepts(filter, profile, sample))
            continue;
        guint at = 0;
        for (guint level = sample->frame_count + 1U; level-- > 0;) {
            const CodeVersion *code = sample_level(profile, sample, level);
            if (code->size > 0 || code->method != g_array_index(nodes, CallNode, at).method)
                at = child_find(nodes, children,
                                (Child){code->method, by_tier ? code->tier : TIER_UNKNOWN, at});
        }
        if (leaves)
            leaves[i] = at;
        CallNode *leaf = &g_array_index(nodes, CallNode, at);
        leaf->samples++;
        leaf->weight += sample->period;
        leaf->total_weight += sample->period;
    }
    for (guint i = nodes->len; i-- > 1;) {
        const CallNode *node = &g_array_index(nodes, CallNode, i);
        g_array_index(nodes, CallNode, node->parent).total_weight += node->total_weight;
    }
    return nodes;
}

static bool method_is_work(const Method *method)
{
    if (method->kind == CODE_MANAGED)
        return !g_str_has_prefix(method->name, "System.Threading.") &&
               !g_str_has_prefix(method->name, "System.Runtime.CompilerServices.");
    return (method->role && method->role != ROLE_RUNTIME) || method->kind == CODE_JIT ||
           method->kind == CODE_GC;
}

uint64_t *call_hosting_weights(const Profile *profile, const SampleFilter *filter)
{
    uint64_t *weights = g_new0(uint64_t, profile->methods->len);
    g_autofree guint *counted_for = g_new0(guint, profile->methods->len);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        guint first = sample_filter_accepts(filter, profile, sample) ? sample->frame_count + 1U : 0;
        while (first > 0 && !method_is_work(sample_level(profile, sample, first - 1)->method))
            first--;
        for (guint level = first; first > 0 && level <= sample->frame_count; level++) {
            guint method = sample_level(profile, sample, level)->method->index;
            weights[method] += counted_for[method] == i + 1 ? 0 : sample->period;
            counted_for[method] = i + 1;
        }
    }
    return weights;
}

/* The frame outside the method's outermost one, or inside its innermost: recursion is skipped. */
static const Method *sample_neighbour(const Profile *profile, const Sample *sample,
                                      const Method *method, bool caller)
{
    const Method *before = NULL;
    for (guint step = 0; step <= sample->frame_count; step++) {
        const Method *here =
            sample_level(profile, sample, caller ? sample->frame_count - step : step)->method;
        if (here == method)
            return before;
        before = here;
    }
    return NULL;
}

ORDER_FALLING(edge_compare, CallEdge, it->weight);

GArray *call_edges_new(const Profile *profile, const SampleFilter *filter, const Method *method,
                       bool callers)
{
    g_autofree uint64_t *weights = g_new0(uint64_t, profile->methods->len);
    for (guint i = 0; i < profile->samples->len; i++) {
        const Sample *sample = profile_sample(profile, i);
        const Method *neighbour = sample_filter_accepts(filter, profile, sample)
                                      ? sample_neighbour(profile, sample, method, callers)
                                      : NULL;
        if (neighbour)
            weights[neighbour->index] += sample->period;
    }
    GArray *edges = g_array_new(false, false, sizeof(CallEdge));
    for (guint i = 0; i < profile->methods->len; i++) {
        CallEdge edge = {profile->methods->pdata[i], weights[i]};
        if (edge.weight > 0)
            g_array_append_val(edges, edge);
    }
    g_array_sort(edges, edge_compare);
    return edges;
}
