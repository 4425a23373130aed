/* What reprofile did, as text and as JSON. */
#pragma once

#include "pgo/reprofile.h"
#include "report/format/json.h"

void reprofile_print(FILE *out, const Reprofile *reprofile);
json_t *reprofile_json(const Reprofile *reprofile);
