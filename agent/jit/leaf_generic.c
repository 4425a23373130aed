/* No code is recognised on this CPU yet, so the JIT talks to the runtime unheard. */
#include "jit/leaf.h"

bool leaf_does_nothing(uintptr_t function)
{
    (void)function;
    return false;
}

bool leaf_returns_constant(uintptr_t function)
{
    (void)function;
    return false;
}
