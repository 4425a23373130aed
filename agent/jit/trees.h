/* Inline trees in a process that was started without DOTNET_RichDebugInfo. The JIT's own copy of
 * that setting is turned on for the conversation, which changes no code. The runtime would drop
 * what the JIT then reports, so it is copied on the way. */
#pragma once

#include "jit/info.h"
#include "wire/writer.h"

/* False if the JIT is not recognised. */
bool jit_trees_begin(void);
void jit_trees_end(void);
/* Asked as a compilation starts, since the tree of one that was under way lacks its first part. */
bool jit_trees_are_wanted(void);

void jit_trees_hear(FunctionId function, const JitTreeNode *nodes, uint32_t node_count,
                    const JitTreeMapping *mappings, uint32_t mapping_count);
/* Moves this thread's last tree into `tree`, in the form of the runtime's event. False if that is
 * not the function's. */
bool jit_trees_take(FunctionId function, Writer *tree);
