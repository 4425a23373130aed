/* Walks a method's IL (ECMA-335 III) to find where it calls other methods. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t offset;
    uint32_t token; /* a MethodDef, MemberRef or MethodSpec */
    bool
        is_virtual; /* the method that runs may be an override; C# says so of most instance calls */
} IlCall;

/* An IlCall for each call, callvirt and newobj, in order, up to any damage. The caller frees it. */
GArray *il_find_calls(const uint8_t *il, size_t size);
