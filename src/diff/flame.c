#include "diff/flame.h"

#include "explain/wording.h"

/* Of the dearer side. A narrower frame is less than a pixel or two. */
static const double NARROWEST = 0.001;

typedef struct {
    const Twin *twin;
    guint parent;
    double shares[SIDES];
} Node;

typedef struct {
    GArray *nodes;
    GHashTable *children; /* a copy of a Node, for its twin and parent, to its index */
} Tree;

static guint node_hash(const void *data)
{
    const Node *node = data;
    return g_direct_hash(node->twin) * 31 + node->parent;
}

static gboolean node_equal(const void *left, const void *right)
{
    const Node *a = left, *b = right;
    return a->twin == b->twin && a->parent == b->parent;
}

static void stack_add(const Stack *stack, void *data)
{
    Tree *tree = data;
    guint at = 0;
    g_array_index(tree->nodes, Node, 0).shares[stack->side] += stack->share;
    for (guint i = stack->depth; i-- > 0;) {
        Node wanted = {stack->steps[i].twin, at};
        bool is_native = stack->steps[i].method->kind != CODE_MANAGED;
        /* The host's frames, below all managed code, differ by runtime and say nothing. */
        if (is_native && i > 0 &&
            (at == 0 || g_array_index(tree->nodes, Node, at).twin == wanted.twin))
            continue;
        if (!(at = GPOINTER_TO_UINT(g_hash_table_lookup(tree->children, &wanted)))) {
            at = g_array_append_val(tree->nodes, wanted)->len - 1;
            g_hash_table_insert(tree->children, g_memdup2(&wanted, sizeof wanted),
                                GUINT_TO_POINTER(at));
        }
        g_array_index(tree->nodes, Node, at).shares[stack->side] += stack->share;
    }
}

void flame_fill(Difference *difference, const Ledger *ledger, GPtrArray *named)
{
    const Takes *takes = ledger->takes;
    if (!takes->of[SIDE_OLD][0].profile->has_stacks || !takes->of[SIDE_NEW][0].profile->has_stacks)
        return;
    g_autoptr(GArray) nodes = g_array_set_size(g_array_new(false, true, sizeof(Node)), 1);
    g_autoptr(GHashTable) children = g_hash_table_new_full(node_hash, node_equal, g_free, NULL);
    ledger_each_stack(ledger, stack_add, &(Tree){nodes, children});

    g_autofree int *places = g_new(int, nodes->len);
    for (guint i = 0; i < nodes->len; i++) {
        const Node *node = &g_array_index(nodes, Node, i);
        FlameFrame frame = {"all",
                            i ? places[node->parent] : -1,
                            -1,
                            {node->shares[SIDE_OLD] / takes->count,
                             node->shares[SIDE_NEW] / takes->count * difference->total}};
        places[i] = (int)difference->flame->len;
        if (MAX(node->shares[SIDE_OLD], node->shares[SIDE_NEW]) < NARROWEST * takes->count)
            continue;
        guint method;
        if (node->twin) {
            g_autofree char *name = name_as_written(twin_method(node->twin)->name);
            frame.name = difference_keep(difference, name);
            frame.method = g_ptr_array_find(named, node->twin, &method) ? (int)method : -1;
        }
        g_array_append_val(difference->flame, frame);
    }
}
