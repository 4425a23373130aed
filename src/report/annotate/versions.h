/* The code versions of one method, numbered as `annotate --code` takes them. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "profile/tally.h"

void versions_print(FILE *out, const Profile *profile, const Tally *tally, const Method *method);
/* An array of {code, tier, code_size, share, compiled_s, pid}. */
json_t *versions_json(const Profile *profile, const Tally *tally, const Method *method);
