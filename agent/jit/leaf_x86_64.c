/* Compilers differ in what they put around a body: endbr64, a frame, both or neither. */
#include "jit/leaf.h"

#include "agent.h"

#include <string.h>

enum {
    LONGEST_LEAF = 16,
    CONSTANT_SIZE = 4
};

#define BRANCH_TARGET "\xf3\x0f\x1e\xfa"
#define ENTER_FRAME "\x55\x48\x89\xe5"
#define LOAD_EAX "\xb8"
#define LEAVE_FRAME "\x5d"
#define RETURN "\xc3"

static bool skip(const uint8_t **code, const char *bytes)
{
    bool present = memcmp(*code, bytes, strlen(bytes)) == 0;
    *code += present ? strlen(bytes) : 0;
    return present;
}

static bool leaf_matches(uintptr_t function, bool with_constant)
{
    uint8_t copy[LONGEST_LEAF];
    const uint8_t *code = copy;
    if (!memory_read(function, copy, sizeof copy))
        return false;
    skip(&code, BRANCH_TARGET);
    bool has_frame = skip(&code, ENTER_FRAME);
    if (with_constant && !skip(&code, LOAD_EAX))
        return false;
    code += with_constant ? CONSTANT_SIZE : 0;
    return has_frame == skip(&code, LEAVE_FRAME) && skip(&code, RETURN);
}

bool leaf_does_nothing(uintptr_t function)
{
    return leaf_matches(function, false);
}

bool leaf_returns_constant(uintptr_t function)
{
    return leaf_matches(function, true);
}
