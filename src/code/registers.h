/*
 * Follows fixed addresses through registers. The JIT often loads a method table or a call's cell in
 * one place, even outside the loop, and compares with it or calls through it in another.
 */
#pragma once

#include "code/disasm.h"

/*
 * For each instruction, the address that it calls, calls through or compares with by way of a
 * register, if that is the same on every path to it; else 0. The caller frees the array.
 */
uint64_t *registers_find_addresses(const Disasm *disasm);
