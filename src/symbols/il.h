/* Walks a method's IL (ECMA-335 III) for its calls, and for what the JIT goes by. */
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

typedef struct {
    uint32_t offset;
    bool allocates; /* else it is a cast, a test or an unboxing */
} IlTypeUse;

/* An IlTypeUse for each instruction that may call one of those helpers. The caller frees it. */
GArray *il_find_type_uses(const uint8_t *il, size_t size);

/* The tokens of the static fields that are read from `from` up to `to`. The caller frees it. */
GArray *il_find_static_reads(const uint8_t *il, size_t size, uint32_t from, uint32_t to);

typedef struct {
    uint32_t instructions;
    uint32_t blocks;     /* basic blocks */
    uint32_t local_uses; /* of arguments too */
    bool has_loop, has_stackalloc, has_tail_call;
} IlShape;

IlShape il_shape(const uint8_t *il, size_t size);

/* One of the limits past which the JIT does not optimise a method. */
typedef struct {
    const char *what; /* "basic blocks"; NULL if none is exceeded */
    size_t count, limit;
} IlExcess;

IlExcess il_excess(const uint8_t *il, size_t size, uint32_t local_count);
