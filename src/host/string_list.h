/* What GLib lacks for lists of strings. */
#pragma once

#include <stdbool.h>

/* `patterns` ends in NULL, and they may have * and ?. */
bool string_matches_any(const char *string, const char *const *patterns);

/* Byte order, for sorting an array of char *. */
int string_pointers_compare(const void *a, const void *b);
