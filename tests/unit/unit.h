/* cmocka, with the headers that it expects to come first. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Declares a test that needs no state. */
#define TEST(name) static void name(G_GNUC_UNUSED void **state)

/* cmocka's own rounds to float, and takes NaN as equal to anything. */
#undef assert_float_equal
#define assert_float_equal(a, b, tolerance)                                                        \
    do {                                                                                           \
        double left_ = (a), right_ = (b);                                                          \
        if (!(left_ == right_ || fabs(left_ - right_) <= (tolerance)))                             \
            fail_msg("%s is %.17g, and not %.17g", #a, left_, right_);                             \
    } while (0)
