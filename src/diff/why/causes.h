/* Says why an account's cost changed: whether its IL or its code did, and which findings, tier,
 * inlines, guards and callees came or went with the time. */
#pragma once

#include "diff/why/inquiry.h"

/* Opens and closes the inquiry. Its method gets a basis, and at least one change. */
void causes_find(Inquiry *inquiry);
