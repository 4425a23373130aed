/* The first run of a subject, under the user's own settings, with the sampler on. */
#pragma once

#include "lab/trial.h"

/* NULL with `*skipped` set, and no error, if the subject ran but has nothing to explore. */
Preparation *survey_run(Lab *lab, char **skipped, GError **error);
