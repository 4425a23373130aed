/* Where an instruction moves data from and to, in terms that suit any CPU. With the blocks and
 * loops of disasm.h, this is all that findings need to know of machine code. */
#pragma once

#include "code/disasm.h"

typedef enum {
    LOCATION_NONE,
    LOCATION_REGISTER, /* `number` is below 32 for a general one, and from 32 for a vector one */
    LOCATION_STACK,    /* `number` is an offset from the frame pointer, or else a key of its own */
    LOCATION_FIELD,    /* at the offset `number` from the register `base` */
    LOCATION_MEMORY,   /* anywhere else */
    LOCATION_CONSTANT, /* `number` is the value */
    LOCATION_DATA,     /* at a fixed address: a constant or a static field */
} LocationKind;

typedef struct {
    LocationKind kind;
    int64_t number;
    int base;
} Location;

typedef enum {
    TRANSFER_OTHER,       /* computes with `to` and `from`, or calls `from` */
    TRANSFER_MOVE,        /* `to` gets `from`; clearing a register moves the constant 0 */
    TRANSFER_ADDRESS,     /* `to` gets the address of `from` */
    TRANSFER_DIVIDE,      /* by `from` */
    TRANSFER_BLOCK_COPY,  /* one instruction that copies any number of bytes */
    TRANSFER_BLOCK_CLEAR, /* or that fills them */
    TRANSFER_GROW_STACK,  /* lowers the stack pointer, or touches the page that it points to */
    TRANSFER_PUSH,
} TransferKind;

typedef struct {
    TransferKind kind;
    Location to, from;
    uint32_t size;     /* of `to`, in bytes */
    uint64_t clobbers; /* a bit for each register that it may change */
} Transfer;

enum {
    FIRST_VECTOR_REGISTER = 32
};

Transfer transfer_decode(const Disasm *disasm, uint32_t index);

/* The registers for a call's result, and for its integer arguments from 0. */
Location transfer_result(void);
Location transfer_argument(unsigned position);

static inline bool location_equal(Location a, Location b)
{
    return a.kind == b.kind && a.number == b.number && a.base == b.base;
}

static inline bool transfer_clobbers(const Transfer *transfer, Location location)
{
    return location.kind == LOCATION_REGISTER && (transfer->clobbers >> location.number & 1);
}
