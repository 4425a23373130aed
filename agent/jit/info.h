/* ICorJitInfo: what the JIT asks the runtime while it compiles, as far as the agent listens in.
 * This is not a supported interface. Names in comments are those of corinfo.h, corjit.h and
 * corjitflags.h in dotnet/runtime; the structs and flags hold from .NET 8 on. */
#pragma once

#include "clr.h"

#include <stddef.h>

typedef ComObject JitInfo;

/* Where one version has each method. A runtime's patch releases keep the order. */
typedef struct {
    unsigned major;
    unsigned get_attributes; /* getMethodAttribs */
    unsigned set_attributes; /* setMethodAttribs */
    unsigned can_inline;     /* canInline */
    unsigned report_inline;  /* reportInliningDecision */
    unsigned report_tree;    /* reportRichMappings */
    unsigned get_call;       /* getCallInfo */
    unsigned reserve_unwind; /* reserveUnwindInfo */
    unsigned get_profile;    /* getPgoInstrumentationResults */
    unsigned alloc_profile;  /* allocPgoInstrumentationBySchema */
    unsigned get_flags;      /* getJitFlags */
    /* The code of these three can be recognised. They lie around the others, and so prove them. */
    unsigned begin_inline;     /* beginInlining, which does nothing */
    unsigned record_call_site; /* recordCallSite, likewise */
    unsigned get_architecture; /* getExpectedTargetArchitecture, which returns a constant */
} JitInfoSlots;

/* clang-format off */
static const JitInfoSlots JIT_INFO_SLOTS[] = {
    { 8,   1, 2, 6,  8, 101, 138, 155, 163, 164, 169,    7, 165, 168},
    { 9,   2, 3, 8, 10, 105, 143, 159, 167, 168, 173,    9, 169, 172},
    {10,   2, 3, 8, 10, 107, 144, 161, 169, 170, 175,    9, 171, 174},
    {11,   3, 4, 9, 11, 107, 149, 168, 176, 177, 183,   10, 178, 182},
};
/* clang-format on */

/* CORINFO_SIG_INFO and CORINFO_METHOD_INFO */
enum {
    SIGNATURE_HAS_THIS = 0x20,
    SIGNATURE_HAS_CONTEXT = 0x80,
    SIGNATURE_RETURNS_STRUCT = 0x11
};

typedef struct {
    uint32_t convention;
    uintptr_t return_types[2];
    uint8_t return_kind, flags;
    uint16_t count;
    struct {
        uint32_t count;
        const ClassId *types;
    } of_class, of_method; /* generic arguments */
    uintptr_t rest[6];
} JitSignature;

typedef struct {
    uintptr_t function, module, il;
    uint32_t il_size, max_stack, handler_count, options, region;
    JitSignature arguments, locals;
} JitMethodInfo;

/* CorInfoFlag */
enum {
    JIT_METHOD_ABSTRACT = 0x400,
    JIT_METHOD_FORCE_INLINE = 0x10000,
    JIT_METHOD_DELEGATE_INVOKE = 0x40000,
    JIT_METHOD_PINVOKE = 0x80000,
    JIT_METHOD_AGGRESSIVE_OPTIMISATION = 0x1000000,
    JIT_METHOD_DO_NOT_INLINE = 0x10000000,
};

typedef uint32_t JitGetAttributes(JitInfo *self, FunctionId method);

/* CORINFO_CONTEXT_HANDLE: a method, a class with this bit, or the bit alone for the method that is
 * being compiled. */
enum {
    JIT_CONTEXT_CLASS = 1,
    JIT_CONTEXT_ROOT = 1
};

/* The start of CORINFO_RESOLVED_TOKEN. */
typedef struct {
    uintptr_t context, module;
    uint32_t token, kind;
    ClassId type;
} JitToken;

enum {
    JIT_CALL_DIRECT = 0
};

/* The start of CORINFO_CALL_INFO. */
typedef struct {
    FunctionId method;
    uint32_t attributes, class_attributes;
    JitSignature signature;
    uintptr_t access[10];
    uint32_t this_transform, kind;
    bool checks_null;
    uintptr_t context;
} JitCall;

typedef void JitGetCall(JitInfo *self, JitToken *token, void *constraint, FunctionId caller,
                        uint32_t flags, JitCall *call);

/* CorInfoMethodRuntimeFlags */
enum {
    JIT_NEVER_INLINE = 0x1,
    JIT_SWITCHED_TO_MIN_OPTS = 0x8,
    JIT_SWITCHED_TO_OPTIMISED = 0x10,
};

typedef void JitSetAttributes(JitInfo *self, FunctionId method, uint32_t attributes);

/* CorInfoInline */
enum {
    JIT_INLINE_DONE = 0,
    JIT_INLINE_NEVER = -2
};

/* The JIT's reason for a callee that it or an attribute has ruled out before. */
#define JIT_REPEATED_REASON "noinline per IL/cached result"

typedef int32_t JitCanInline(JitInfo *self, FunctionId caller, FunctionId callee);

/* A negative result is a failure. The reason is a constant string. */
typedef void JitReportInline(JitInfo *self, FunctionId caller, FunctionId callee, int32_t result,
                             const char *reason);

/* InlineTreeNode and RichOffsetMapping */
typedef struct {
    FunctionId method;
    uint32_t call_il_offset, child, sibling;
} JitTreeNode;

typedef struct {
    uint32_t native_offset, node, il_offset, source;
} JitTreeMapping;

typedef void JitReportTree(JitInfo *self, JitTreeNode *nodes, uint32_t node_count,
                           JitTreeMapping *mappings, uint32_t mapping_count);

/* The runtime leaves that much room after the method's code, and need not see it all used. */
typedef void JitReserveUnwind(JitInfo *self, bool is_funclet, bool is_cold, uint32_t size);

/* CORJIT_FLAGS */
enum {
    JIT_FLAG_DEBUG_CODE = 1 << 2,
    JIT_FLAG_MIN_OPTS = 1 << 5,
    JIT_FLAG_OSR = 1 << 7,
    JIT_FLAG_INSTRUMENT = 1 << 18,
    JIT_FLAG_INSTRUMENT_IF_LOOPS = 1 << 19,
    JIT_FLAG_USE_PROFILE = 1 << 20,
    JIT_FLAG_TIER_0 = 1 << 26,
    JIT_FLAG_TIER_1 = 1 << 27,
};

typedef struct {
    uint64_t flags;
    uint64_t instruction_sets[2];
} JitFlags;

typedef uint32_t JitGetFlags(JitInfo *self, JitFlags *flags, uint32_t size);

/* PgoInstrumentationKind */
enum {
    PGO_BLOCK_COUNT_32 = 0x41,
    PGO_BLOCK_COUNT_64 = 0x42,
    PGO_EDGE_COUNT_32 = 0x181,
    PGO_EDGE_COUNT_64 = 0x182,
    PGO_HISTOGRAM_COUNT_32 = 0xb1,
    PGO_HISTOGRAM_COUNT_64 = 0x82,
    PGO_HISTOGRAM_TYPES = 0xc3,
    PGO_HISTOGRAM_METHODS = 0xc4,
};

enum {
    PGO_LAST_UNKNOWN_HANDLE = 33 /* From 1 to this, an entry stands for what can be unloaded. */
};

enum {
    PGO_SITE_IS_INTERFACE = 0x40000000 /* in `other` of a histogram's count */
};

/* PgoInstrumentationSchema: `count` items at `offset` in the profile's data. */
typedef struct {
    size_t offset;
    int32_t kind, il_offset, count, other;
} PgoRow;

typedef enum {
    PGO_SOURCE_STATIC = 1,
    PGO_SOURCE_DYNAMIC = 2,
    PGO_SOURCE_TEXT = 4
} PgoSource;

/* .NET 8 has no `pgo_is_on`: there it must be neither read nor written. */
typedef HResult JitGetProfile(JitInfo *self, FunctionId method, PgoRow **rows, uint32_t *row_count,
                              uint8_t **data, PgoSource *source, bool *pgo_is_on);
typedef HResult JitAllocProfile(JitInfo *self, FunctionId method, PgoRow *rows, uint32_t row_count,
                                uint8_t **data);
