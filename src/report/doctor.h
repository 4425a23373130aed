/* The output of `jitscope doctor`. */
#pragma once

#include "doctor/doctor.h"
#include "report/format/json.h"

void diagnosis_print(FILE *out, const Diagnosis *diagnosis);
json_t *diagnosis_json(const Diagnosis *diagnosis);
