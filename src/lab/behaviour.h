/* Whether a variant changes what the program does: how it ends, and whatever the default code
 * prints or returns alike from run to run. */
#pragma once

#include "lab/trial.h"

/* Runs the program with the variants (by hot method, NULL for one left alone) and without. The
 * outcome is OK, MISCOMPILED with the difference, or VOID if the variants' code did not run. */
bool behaviour_check(Lab *lab, const Variant *const *variants, Measurement *result, GError **error);

/* About how long that takes when there is no difference. */
double behaviour_check_seconds(const Lab *lab);
