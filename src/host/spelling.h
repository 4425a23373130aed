/* For "did you mean": how far apart two names are. */
#pragma once

#include <stddef.h>

/* The fewest letters to insert, remove or replace to turn one into the other, ignoring case. */
size_t spelling_distance(const char *a, const char *b);
