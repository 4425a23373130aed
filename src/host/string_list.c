#include "host/string_list.h"

#include <glib.h>
#include <string.h>

bool string_matches_any(const char *string, const char *const *patterns)
{
    while (*patterns && !g_pattern_match_simple(*patterns, string))
        patterns++;
    return *patterns != NULL;
}

int string_pointers_compare(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}
