/* Numbers as programs print them, in any culture: 1,100.5 and 1.100,5 and 1'100.5 and 1.1005E+03.
 */
#pragma once

/* The end of the number whose first digit is at `text`, with every separator that stands between
 * digits. It goes no further than `limit`, and takes in plain spaces only before `spaced_until`. */
const char *number_end(const char *text, const char *limit, const char *spaced_until);

/* Its value if `decimal_mark` ('.' or ',') is that of its culture. NAN if it cannot be. */
double number_value(const char *text, const char *end, char decimal_mark);
