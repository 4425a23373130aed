/* What reprofile did, as text and as JSON. */
#pragma once

#include "profile/reprofile.h"
#include "report/json.h"

void reprofile_print(FILE *out, const Reprofile *reprofile);
json_t *reprofile_json(const Reprofile *reprofile);
