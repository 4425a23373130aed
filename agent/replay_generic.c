/* No code is recognised on this CPU yet, so a replayed profile is left as the runtime gives it. */
#include "replay.h"

bool replay_is_architecture_query(uintptr_t function)
{
    (void)function;
    return false;
}
