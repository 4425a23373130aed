/* The one spelling of each kind of figure for people; web/dom.js has the same for the pages.
 *
 * The text is returned by value, so it goes straight into a call and needs no freeing:
 *     printf("%s\n", spell_duration(seconds).text);
 * A pointer to it lasts only to the end of that statement. */
#pragma once

#include "stats/estimate.h"

typedef struct {
    char text[96];
} Spelt;

Spelt spell_number(double value);     /* three digits at least: "0.0123", "12.3", "1234" */
Spelt spell_duration(double seconds); /* "12.3 ns", "456 us", "7.89 ms", "61.25 s" */
Spelt spell_size(double bytes);       /* "1234 bytes", "123 kB", "45.6 MB"; a MB is 10^6 */
Spelt spell_times(double ratio);      /* "0.912x" */
Spelt spell_ratio(Ratio ratio);       /* "0.912x [0.901, 0.923]", "0.912x" or "not measured" */
