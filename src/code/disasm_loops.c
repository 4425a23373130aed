/* Loops from a depth-first walk of the blocks. An edge to an ancestor in the walk makes that
 * ancestor a header, and the loop is those of its descendants that lead back to it. This needs no
 * dominators, so it also copes with the loops of OSR code, which are entered in the middle.
 * Inner loops are found first and then stand as one node, which keeps the time near linear. */
#include "code/disasm_loops.h"

typedef struct {
    uint32_t entered, left; /* the walk's count of blocks on entering and on leaving; 0: unseen */
    uint32_t edges_walked;
    uint32_t first_incoming; /* an edge, the head of a list through Walk.next_incoming */
    uint32_t stands_for;     /* the header of a loop around it, or itself */
} Node;

typedef struct {
    Disasm *disasm;
    Node *nodes;
    uint32_t *source, *next_incoming; /* by edge */
    uint32_t *preorder, *stack;
    uint32_t seen, unordered;
} Walk;

static void link_incoming(Walk *walk)
{
    const Disasm *disasm = walk->disasm;
    for (uint32_t i = 0; i < disasm->block_count; i++)
        walk->nodes[i] = (Node){.first_incoming = DISASM_NONE, .stands_for = i};
    for (uint32_t i = 0; i < disasm->block_count; i++) {
        const Block *block = &disasm->blocks[i];
        for (uint32_t edge = block->first_edge; edge < block->first_edge + block->edge_count;
             edge++) {
            Node *successor = &walk->nodes[disasm->edges[edge]];
            walk->source[edge] = i;
            walk->next_incoming[edge] = successor->first_incoming;
            successor->first_incoming = edge;
        }
    }
}

static void enter(Walk *walk, uint32_t block, uint32_t *depth)
{
    walk->preorder[walk->seen] = block;
    walk->nodes[block].entered = ++walk->seen;
    walk->stack[(*depth)++] = block;
}

static void walk_from(Walk *walk, uint32_t root)
{
    uint32_t depth = 0;
    enter(walk, root, &depth);
    while (depth > 0) {
        uint32_t index = walk->stack[depth - 1];
        const Block *block = &walk->disasm->blocks[index];
        Node *node = &walk->nodes[index];
        if (node->edges_walked < block->edge_count) {
            uint32_t successor = walk->disasm->edges[block->first_edge + node->edges_walked++];
            if (!walk->nodes[successor].entered)
                enter(walk, successor, &depth);
        } else {
            node->left = walk->seen;
            walk->disasm->order[--walk->unordered] = index;
            depth--;
        }
    }
}

static bool descends_from(const Walk *walk, uint32_t block, uint32_t ancestor)
{
    uint32_t entered = walk->nodes[block].entered;
    return walk->nodes[ancestor].entered <= entered && entered <= walk->nodes[ancestor].left;
}

static uint32_t outermost(Walk *walk, uint32_t block)
{
    Node *nodes = walk->nodes;
    while (nodes[block].stands_for != block) {
        nodes[block].stands_for = nodes[nodes[block].stands_for].stands_for;
        block = nodes[block].stands_for;
    }
    return block;
}

/* Takes the predecessors of `block` into the loop at `header`. True if any lies in the loop. */
static bool absorb_predecessors(Walk *walk, uint32_t block, uint32_t header, uint32_t *members)
{
    bool any = false;
    for (uint32_t edge = walk->nodes[block].first_incoming; edge != DISASM_NONE;
         edge = walk->next_incoming[edge]) {
        if (!descends_from(walk, walk->source[edge], header))
            continue;
        any = true;
        uint32_t member = outermost(walk, walk->source[edge]);
        if (member != header) {
            walk->nodes[member].stands_for = header;
            walk->stack[(*members)++] = member;
        }
    }
    return any;
}

static void gather_loop(Walk *walk, uint32_t header, GArray *loops)
{
    uint32_t members = 0;
    if (!absorb_predecessors(walk, header, header, &members))
        return;
    Loop loop = {.header = header, .parent = DISASM_NONE, .first = header, .last = header};
    walk->disasm->blocks[header].loop = loops->len;
    for (uint32_t i = 0; i < members; i++) {
        uint32_t first = walk->stack[i], last = first;
        Block *member = &walk->disasm->blocks[first];
        absorb_predecessors(walk, first, header, &members);
        if (member->loop == DISASM_NONE) {
            member->loop = loops->len;
        } else {
            Loop *inner = &g_array_index(loops, Loop, member->loop);
            inner->parent = loops->len;
            first = inner->first;
            last = inner->last;
        }
        loop.first = MIN(loop.first, first);
        loop.last = MAX(loop.last, last);
    }
    g_array_append_val(loops, loop);
}

void disasm_find_loops(Disasm *disasm)
{
    uint32_t count = disasm->block_count;
    g_autofree Node *nodes = g_new(Node, count);
    g_autofree uint32_t *source = g_new(uint32_t, disasm->edge_count);
    g_autofree uint32_t *next_incoming = g_new(uint32_t, disasm->edge_count);
    g_autofree uint32_t *preorder = g_new0(uint32_t, count);
    g_autofree uint32_t *stack = g_new(uint32_t, count);
    Walk walk = {disasm, nodes, source, next_incoming, preorder, stack, .unordered = count};
    disasm->order = g_new(uint32_t, count);
    link_incoming(&walk);
    for (uint32_t i = 0; i < count; i++)
        if (!nodes[i].entered)
            walk_from(&walk, i);

    GArray *loops = g_array_new(false, false, sizeof(Loop));
    for (uint32_t i = count; i-- > 0;)
        gather_loop(&walk, preorder[i], loops);
    disasm->loop_count = loops->len;
    disasm->loops = (Loop *)(void *)g_array_free(loops, false);
    for (uint32_t i = disasm->loop_count; i-- > 0;) {
        Loop *loop = &disasm->loops[i];
        loop->depth = loop->parent == DISASM_NONE ? 1 : disasm->loops[loop->parent].depth + 1;
    }
}
