/* What a managed method's machine code says about its stack frame and its calls.
 *
 * Most frames are chained: the frame pointer leads to the caller's frame pointer and the return
 * address. The JIT leaves small methods out of that chain, and every method is out of it for a
 * moment as it begins and ends. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    FRAME_CHAINED,
    FRAME_FROM_STACK_POINTER,
    /* OSR code: chained, but with no return address beside the link. The real one is in the Tier0
     * frame that the code took over, at `top` or further up, beside a copy of that link. */
    FRAME_TAKEN_OVER,
} FrameKind;

/* How to get from a frame to its caller's. */
typedef struct {
    FrameKind kind;
    /* The caller's stack pointer is this far above the stack pointer (or for FRAME_TAKEN_OVER, the
     * frame pointer), and the return address is the word below it. */
    uint32_t top;
    /* The caller's frame pointer is saved this far below that; 0 if it is still in its register. */
    uint32_t link;
} FrameRule;

/* A compiled body. */
typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    uint64_t address;
} CodeBytes;

/* The rule at an offset: where a thread was `interrupted`, or else where a call returns to. */
FrameRule frame_rule(CodeBytes code, uint32_t offset, bool interrupted);

/* Whether the instruction that ends at this offset can be a call. */
bool frame_follows_call(CodeBytes code, uint32_t offset);

/* The address that the call ending at this offset goes to or through; 0 if it is computed. */
uint64_t frame_call_target(CodeBytes code, uint32_t offset);

/* The fixed address that is loaded just before it, as its first argument; or 0. */
uint64_t frame_call_argument(CodeBytes code, uint32_t offset);

/* Whether that call goes through the runtime's stubs for interface calls. */
bool frame_call_is_dispatched(CodeBytes code, uint32_t offset);

/* The numbers of the two registers in DWARF, and their bits in perf's set of registers, in which
 * the frame pointer comes first. The set is 0 on a CPU whose frames are not known. */
extern const int FRAME_DWARF_STACK_POINTER, FRAME_DWARF_FRAME_POINTER;
extern const uint64_t FRAME_PERF_REGISTERS;
