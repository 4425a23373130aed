/* What a method's machine code says about its stack frame. */
#pragma once

#include "profile/profile.h"

/* Whether, at this address, the frame pointer is still (or again) the caller's. A walk along frame
 * pointers then skips the caller, whose return address may be on top of the stack. */
bool frame_is_absent(const CodeVersion *code, uint64_t address);
