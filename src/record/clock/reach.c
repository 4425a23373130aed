#include "record/clock/reach.h"

#include "code/disasm.h"

#include <string.h>

enum {
    SMALL_CODE_BYTES = 128,
    MOST_JUMPS = 3, /* tail calls in a row */
};

typedef enum {
    SIZE_UNKNOWN,
    SIZE_SMALL,
    SIZE_LARGE
} SizeClass;

/* A method in any process and instantiation. */
typedef struct {
    uint8_t mvid[MVID_SIZE];
    uint32_t token;
    GHashTable *inlinees; /* a set of Node */
    GHashTable *closure;  /* those, theirs and so on; NULL until asked for */
    GHashTable *jumps;    /* a set of Node: what it tail-calls. NULL is an unknown one */
    bool is_inlinee;
} Node;

struct Reach {
    GHashTable *nodes; /* a set */
    guint versions_seen;
    GArray *sizes; /* SizeClass, by CodeVersion.index */
};

static guint node_hash(const void *node)
{
    return ((const Node *)node)->token * 257 + ((const Node *)node)->mvid[0];
}

static gboolean node_equal(const void *left, const void *right)
{
    const Node *a = left, *b = right;
    return a->token == b->token && memcmp(a->mvid, b->mvid, MVID_SIZE) == 0;
}

static void node_forget_closure(void *node, void *value G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_clear_pointer(&((Node *)node)->closure, g_hash_table_unref);
}

static void node_free(void *node)
{
    node_forget_closure(node, NULL, NULL);
    g_hash_table_unref(((Node *)node)->inlinees);
    g_hash_table_unref(((Node *)node)->jumps);
    g_free(node);
}

/* NULL for what has no token. */
static Node *node_of(Reach *reach, const Method *method)
{
    if (!method || !method->module || !method->token)
        return NULL;
    Node key = {.token = method->token};
    memcpy(key.mvid, method->module->mvid, MVID_SIZE);
    Node *node = g_hash_table_lookup(reach->nodes, &key);
    if (!node) {
        key.inlinees = g_hash_table_new(NULL, NULL);
        key.jumps = g_hash_table_new(NULL, NULL);
        g_hash_table_add(reach->nodes, node = g_memdup2(&key, sizeof key));
    }
    return node;
}

Reach *reach_new(void)
{
    Reach *reach = g_new0(Reach, 1);
    reach->nodes = g_hash_table_new_full(node_hash, node_equal, node_free, NULL);
    reach->sizes = g_array_new(false, true, sizeof(SizeClass));
    return reach;
}

void reach_free(Reach *reach)
{
    if (!reach)
        return;
    g_hash_table_unref(reach->nodes);
    g_array_unref(reach->sizes);
    g_free(reach);
}

void reach_leave_profile(Reach *reach)
{
    reach->versions_seen = 0;
    g_array_set_size(reach->sizes, 0);
}

static void jumps_learn(Reach *reach, const Profile *profile, const CodeVersion *code, Node *node)
{
    g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->start, NULL);
    for (uint32_t i = 0; disasm && i < disasm->block_count; i++) {
        const Block *block = &disasm->blocks[i];
        const Instruction *last = &disasm->instructions[block->first + block->count - 1];
        if (last->flow != FLOW_JUMP || last->target_index != DISASM_NONE || block->is_switch)
            continue;
        const AddressName *name = profile_address_name(profile, code->process,
                                                       last->target ? last->target : last->memory);
        const Method *callee =
            name ? profile_method_by_id(profile, code->process, name->function_id) : NULL;
        g_hash_table_add(node->jumps, node_of(reach, callee));
    }
}

void reach_learn(Reach *reach, const Profile *profile)
{
    bool grown = false;
    for (; reach->versions_seen < profile->code_versions->len; reach->versions_seen++) {
        const CodeVersion *code = g_ptr_array_index(profile->code_versions, reach->versions_seen);
        Node *root = node_of(reach, code->method);
        if (root && code->bytes && tier_is_optimised(code->tier) &&
            (code->rejit_id > 0 || root->is_inlinee))
            jumps_learn(reach, profile, code, root);
        for (uint32_t i = 1; root && i < code->inline_count; i++) {
            Node *inlinee = node_of(reach, code->inlines[i].method);
            if (inlinee && g_hash_table_add(root->inlinees, inlinee))
                grown = inlinee->is_inlinee = true;
        }
    }
    if (grown)
        g_hash_table_foreach(reach->nodes, node_forget_closure, NULL);
}

bool reach_is_helper(const CodeVersion *code)
{
    return code->method->kind != CODE_MANAGED || code->method->role != ROLE_NONE;
}

bool reach_is_small(Reach *reach, const CodeVersion *code)
{
    if (code->size > SMALL_CODE_BYTES || !code->bytes)
        return false;
    if (code->index >= reach->sizes->len)
        g_array_set_size(reach->sizes, code->index + 1);
    SizeClass *size = &g_array_index(reach->sizes, SizeClass, code->index);
    if (*size == SIZE_UNKNOWN) {
        g_autoptr(Disasm) disasm = disasm_new(code->bytes, code->size, code->start, NULL);
        *size = disasm && disasm->loop_count == 0 ? SIZE_SMALL : SIZE_LARGE;
    }
    return *size == SIZE_SMALL;
}

static GHashTable *closure_new(Node *root)
{
    GHashTable *closure = g_hash_table_new(NULL, NULL);
    GQueue pending = G_QUEUE_INIT;
    for (const Node *node = root; node; node = g_queue_pop_head(&pending)) {
        GHashTableIter inlinees;
        g_hash_table_iter_init(&inlinees, node->inlinees);
        for (void *inlinee; g_hash_table_iter_next(&inlinees, &inlinee, NULL);)
            if (g_hash_table_add(closure, inlinee))
                g_queue_push_tail(&pending, inlinee);
    }
    return closure;
}

bool reach_has_inlined(Reach *reach, const Method *caller, const Method *callee)
{
    Node *root = node_of(reach, caller);
    if (root && !root->closure)
        root->closure = closure_new(root);
    return root && g_hash_table_contains(root->closure, node_of(reach, callee));
}

static bool node_jumps_to(const Node *from, const Node *to, guint most)
{
    if (g_hash_table_contains(from->jumps, to) ||
        (g_hash_table_contains(from->jumps, NULL) && g_hash_table_contains(from->inlinees, to)))
        return true;
    GHashTableIter jumps;
    g_hash_table_iter_init(&jumps, from->jumps);
    for (void *next; most > 1 && g_hash_table_iter_next(&jumps, &next, NULL);)
        if (next && node_jumps_to(next, to, most - 1))
            return true;
    return false;
}

bool reach_stands_for(Reach *reach, const Method *caller, const Method *callee)
{
    const Node *root = node_of(reach, caller);
    return root && g_hash_table_size(root->jumps) > 0 && reach_has_inlined(reach, caller, callee) &&
           node_jumps_to(root, node_of(reach, callee), MOST_JUMPS);
}

bool reach_same_method(const Method *a, const Method *b)
{
    return a->token == b->token && a->module && b->module &&
           memcmp(a->module->mvid, b->module->mvid, MVID_SIZE) == 0;
}
