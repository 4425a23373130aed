/* The JITs that have been examined. A runtime's patch releases keep its layout. */
#include "steer/jit_layout.h"

#include <stddef.h>

/* clang-format off */
static const JitLayout LAYOUTS[] = {
    {.major = 8, .wide_settings = true},
    {.major = 9, .wide_settings = true, .has_heuristic = true,
     .occurrences_at = 80, .call_site_at = 64,
     .statements_at = 80, .edges_at = 40,
     .operators = {.integer = 13, .real = 15, .vector = 17, .complement = 19, .negate = 21,
                   .cast = 24, .load = 36, .array_length = 41, .array_address = 49, .add = 53,
                   .comma = 79, .intrinsic = 84, .call = 101}},
    {.major = 10, .has_heuristic = true,
     .occurrences_at = 56, .occurrences_embedded = true, .call_site_at = 88,
     .statements_at = 80, .edges_at = 40,
     .operators = {.integer = 15, .real = 17, .vector = 19, .complement = 21, .negate = 23,
                   .cast = 26, .load = 38, .array_length = 43, .array_address = 51, .add = 55,
                   .comma = 81, .intrinsic = 86, .call = 103}},
    {.major = 11, .has_heuristic = true,
     .occurrences_at = 56, .occurrences_embedded = true, .call_site_at = 88,
     .statements_at = 40, .edges_at = 64, .unreachable = 1,
     .operators = {.integer = 18, .real = 20, .vector = 22, .complement = 24, .negate = 26,
                   .cast = 29, .load = 41, .array_length = 46, .array_address = 54, .add = 59,
                   .comma = 85, .intrinsic = 90, .call = 110}},
};
/* clang-format on */

const JitLayout *jit_layout_find(unsigned major)
{
    for (size_t i = 0; i < sizeof LAYOUTS / sizeof *LAYOUTS; i++)
        if (LAYOUTS[i].major == major)
            return &LAYOUTS[i];
    return NULL;
}
