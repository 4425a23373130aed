/* Settings that a subject brings along. A configuration that turns off what is already off would
 * come out the same as the baseline, and be read as "it does not matter". */
#pragma once

#include "compare/result.h"
#include "run/subject.h"

/* Adds a doubt for each setting of a configuration that changes nothing for this subject. */
void comparison_doubt_inherited(Comparison *comparison, const Subject *subject);
