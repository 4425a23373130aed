/* What following addresses needs to know of the CPU: what one instruction does with registers. */
#pragma once

#include "code/disasm.h"

enum {
    REGISTER_COUNT = 16, /* the general ones that are followed */
    REGISTER_NONE = -1,
};

/* A register's value plus a number, or the number alone. */
typedef struct {
    int8_t base;
    uint64_t addend;
} RegisterSum;

typedef struct {
    uint16_t clobbers; /* a bit for each register that it may change */
    int8_t sets;       /* the register that gets `value` */
    RegisterSum value;
    bool loads; /* `value` is the address of a cell, and the register gets what that holds */
    RegisterSum uses[2]; /* what it calls or compares; unused ones have no base */
} RegisterEffect;

RegisterEffect registers_cpu_effect(const Disasm *disasm, uint32_t index);
