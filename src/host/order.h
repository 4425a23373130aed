/* Sorting by one key, and searching what is sorted. */
#pragma once

#include <stddef.h>

/* Defines a comparison function for qsort and GLib's sorts. `key` is a number that depends on `it`,
 * a pointer to an element:
 *
 *     ORDER_FALLING(hotter_first, Region, it->share);
 *     ORDER_RISING(earlier_first, Code *, (*it)->load_time); */
#define ORDER_RISING(name, Element, key) ORDER_BY(name, Element, key, 1)
#define ORDER_FALLING(name, Element, key) ORDER_BY(name, Element, key, -1)
#define ORDER_BY(name, Element, key, sign)                                                         \
    static int name(const void *left, const void *right)                                           \
    {                                                                                              \
        const __typeof__(Element) *it = left;                                                      \
        __auto_type a = (key);                                                                     \
        it = right;                                                                                \
        __auto_type b = (key);                                                                     \
        return (sign) * ((a > b) - (a < b));                                                       \
    }                                                                                              \
    _Static_assert(1, "so that a semicolon follows")

/* A binary search: how many of the indices below `count` meet a condition on `i`, which holds for
 * some first ones and for none after them. */
#define COUNT_WHILE(count, i, condition)                                                           \
    ({                                                                                             \
        __typeof__(+(count)) low_ = 0, high_ = (count);                                            \
        while (low_ < high_) {                                                                     \
            __typeof__(low_)(i) = low_ + (high_ - low_) / 2;                                       \
            if (condition)                                                                         \
                low_ = (i) + 1;                                                                    \
            else                                                                                   \
                high_ = (i);                                                                       \
        }                                                                                          \
        low_;                                                                                      \
    })
