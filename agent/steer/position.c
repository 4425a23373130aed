#include "steer/position.h"

#include "agent.h"
#include "steer/state.h"

enum {
    MAX_INLINE_DEPTH = 64,
    MAX_STATEMENTS_BACK = 16,
};

bool position_read(uintptr_t address, Position *position)
{
    JitStatement statement;
    if (!memory_read(address, &statement, sizeof statement))
        return false;
    *position = (Position){statement.il_offset, 0, statement.il_offset};
    JitInlineContext context;
    for (uintptr_t at = statement.inline_context; at; at = context.parent) {
        if (!memory_read(at, &context, sizeof context) || position->depth > MAX_INLINE_DEPTH)
            return false;
        if (context.parent &&
            !memory_read(at + steer.layout->call_site_at, &position->outer, sizeof position->outer))
            return false;
        position->depth += context.parent != 0;
    }
    return true;
}

/* Where one source statement became several, the first alone has a position, and
 * it may since have been merged away. A block's first statement follows its last, which has no
 * next. */
uint32_t position_guess(uintptr_t address, uintptr_t block)
{
    JitStatement statement = {.previous = address};
    Position position = {.outer = UINT32_MAX};
    for (unsigned i = 0; i < MAX_STATEMENTS_BACK && position.outer == UINT32_MAX; i++) {
        uintptr_t at = statement.previous;
        if (!memory_read(at, &statement, sizeof statement) || (i > 0 && !statement.next) ||
            !position_read(at, &position))
            break;
    }
    if (position.outer == UINT32_MAX)
        memory_read(block + JIT_BLOCK_IL_OFFSET_AT, &position.outer, sizeof position.outer);
    return position.outer;
}
