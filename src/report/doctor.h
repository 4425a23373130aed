/* The output of `jitscope doctor`. */
#pragma once

#include "measure/doctor.h"
#include "report/json.h"

void diagnosis_print(FILE *out, const Diagnosis *diagnosis);
json_t *diagnosis_json(const Diagnosis *diagnosis);
