/* What the worker has decided for each method, and the compiling threads read. */
#pragma once

#include "clr.h"
#include "wire/messages.h"

#include <stdatomic.h>

/* Made once and never freed. The list only grows, at its head, and only the worker writes. */
typedef struct Renewed {
    struct Renewed *next;
    ModuleId module;
    Token token;
    _Atomic RenewStep step; /* how to compile it; RENEW_PUT_BACK if that is the runtime's affair */
    atomic_bool on_trial;
    bool has_kept_code; /* from a profile of ours, so that its first code is not its old code */
} Renewed;

typedef struct {
    _Atomic(Renewed *) methods;
    _Atomic uint64_t receivers[RENEW_MAX_RECEIVERS]; /* of the last request, and then zeros */
    uint64_t deadline_ns;                            /* 0 between trials */
    bool has_lapsed;
} Renewal;

extern Renewal renewal;

Renewed *renewed_find(ModuleId module, Token token);
