/* cmocka, with the headers that it expects to come first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Declares a test that needs no state. */
#define TEST(name) static void name(G_GNUC_UNUSED void **state)
