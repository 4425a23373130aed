/* The findings of `explain` that came or went with an account's time. */
#pragma once

#include "diff/why/inquiry.h"

/* The method's basis must be set. */
void findings_compare(Inquiry *inquiry);
