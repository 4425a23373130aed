/* What plan.c, which writes plans, shares with plan_parse.c, which reads them. */
#pragma once

#include "plan/plan.h"
#include "wire/steering.h"

enum {
    PLAN_VERSION = 1
};

struct Plan {
    json_t *document;
};

/* Whether both entries would apply to the same method in the same process. */
bool plan_entries_collide(const json_t *a, const json_t *b);
