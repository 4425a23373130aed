/* The vocabulary of ReadyToRun import cells: the kinds of fixup, and the runtime's helpers. */
#pragma once

#include <stdint.h>

/* What follows the kind in a fixup's signature. */
typedef enum {
    OPERAND_TYPE,
    OPERAND_METHOD,
    OPERAND_METHOD_DEF,
    OPERAND_MEMBER_REF,
    OPERAND_FIELD,
    OPERAND_STRING,
    OPERAND_HELPER,
    OPERAND_FIXUP,
    OPERAND_TYPE_THEN_FIXUP,
} FixupOperand;

typedef struct {
    const char *prefix; /* the words before the operand's name */
    FixupOperand operand;
} FixupKind;

/* NULL for a kind that code never refers to, or that is newer than this table. */
const FixupKind *readytorun_fixup_kind(uint8_t kind);
/* The name that the JIT's own listings use for the helper, or NULL. */
const char *readytorun_helper_name(uint32_t id);
