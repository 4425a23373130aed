/* The phases of a recording, as text and as JSON. Phases are numbered from 1 in both. */
#pragma once

#include "pgo/phases.h"
#include "report/format/json.h"

void phases_print(FILE *out, const Phases *phases);
json_t *phases_json(const Phases *phases);
