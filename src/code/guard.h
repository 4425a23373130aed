/* How a guard and a dispatched call look, which depends on the CPU. */
#pragma once

#include "code/disasm.h"

/* A block that ends by comparing something with a fixed address, and branching on equality. */
typedef struct {
    uint32_t block;
    uint32_t offset;    /* of the comparison */
    uint64_t expected;  /* a method table, or a method's entry point */
    uint32_t hit, miss; /* the blocks that follow */
} Guard;

/* `addresses` are those of registers_find_addresses. */
bool guard_recognise(const Disasm *disasm, const uint64_t *addresses, uint32_t block, Guard *guard);

/* Whether the block makes an interface, virtual or delegate call. */
bool block_dispatches(const Disasm *disasm, const uint64_t *addresses, uint32_t block);
