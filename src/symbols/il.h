/* Walks a method's IL (ECMA-335 III) to find where it calls other methods. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t offset;
    uint32_t token; /* a MethodDef, MemberRef or MethodSpec */
} IlCall;

/* An IlCall for each call, callvirt and newobj, in order, up to any damage. The caller frees it. */
GArray *il_find_calls(const uint8_t *il, size_t size);
