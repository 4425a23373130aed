/* What is found of one stale method. */
#pragma once

#include "profile/profile.h"

typedef enum {
    STALE_GUARD,
    STALE_COLD,
} StaleKind;

typedef struct {
    const Method *method;
    const CodeVersion *code; /* the optimised body */
    StaleKind kind;
    double share;              /* of the window's samples, in that body */
    uint32_t offset;           /* in the body: of the guard's comparison, or of the cold code */
    uint64_t receiver;         /* the runtime's id of the type or the method that a guard expects */
    const Method *uninlined;   /* a small callee that cold code calls, or NULL */
    uint64_t expected_samples; /* on the path that the code favours */
    uint64_t fallback_samples; /* on the other path */
    char *reason;              /* the evidence, as one sentence */
} StaleMethod;
