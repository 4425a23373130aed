#include "jit/trees.h"

#include "jit/hook.h"

#include <limits.h>
#include <stdatomic.h>

static struct {
    _Atomic int32_t *setting; /* the JIT's; NULL until it is found */
    int32_t before;
    atomic_bool wanted;
} trees;

static _Thread_local struct {
    FunctionId function;
    Writer tree;
} last;

bool jit_trees_begin(void)
{
    char path[PATH_MAX];
    JitImage image;
    if (!trees.setting && jit_hook_runtime() && jit_image_locate(path, sizeof path) &&
        jit_image_open(&image, path) && image.get_jit())
        trees.setting = (_Atomic int32_t *)jit_image_find_setting(&image, "RichDebugInfo");
    if (!trees.setting)
        return false;
    trees.before = atomic_exchange(trees.setting, 1);
    trees.wanted = true;
    return true;
}

void jit_trees_end(void)
{
    if (atomic_exchange(&trees.wanted, false))
        *trees.setting = trees.before;
}

bool jit_trees_are_wanted(void)
{
    return trees.wanted;
}

void jit_trees_hear(FunctionId function, const JitTreeNode *nodes, uint32_t node_count,
                    const JitTreeMapping *mappings, uint32_t mapping_count)
{
    writer_reset(&last.tree);
    last.function = function;
    writer_u32(&last.tree, node_count);
    writer_u32(&last.tree, mapping_count);
    for (uint32_t i = 0; i < node_count; i++) {
        writer_u64(&last.tree, nodes[i].method);
        writer_u32(&last.tree, nodes[i].call_il_offset);
        writer_u32(&last.tree, nodes[i].child);
        writer_u32(&last.tree, nodes[i].sibling);
    }
    for (uint32_t i = 0; i < mapping_count; i++) {
        writer_u32(&last.tree, mappings[i].il_offset);
        writer_u32(&last.tree, mappings[i].node);
        writer_u32(&last.tree, mappings[i].native_offset);
        writer_u8(&last.tree, (uint8_t)mappings[i].source);
    }
}

bool jit_trees_take(FunctionId function, Writer *tree)
{
    bool found = last.function == function && !last.tree.failed;
    if (found) {
        writer_reset(tree);
        writer_bytes(tree, last.tree.data, last.tree.size);
    }
    writer_clear(&last.tree);
    last.function = 0;
    return found && !tree->failed;
}
