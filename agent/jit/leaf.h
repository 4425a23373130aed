/* Recognises the smallest functions by their machine code. A wrong address is only a no. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool leaf_does_nothing(uintptr_t function);
bool leaf_returns_constant(uintptr_t function);
