/* What a stub, a helper of the runtime or a routine such as memset does for the code that calls it.
 * The runtime moves its helpers between native code and C# from one version to the next, so a role
 * says nothing about the kind of code. */
#pragma once

typedef enum {
    ROLE_NONE,       /* ordinary code, managed or native */
    ROLE_ALLOCATION, /* a box of a type that the JIT knows is one too */
    ROLE_BOXING,
    ROLE_COLLECTION,
    ROLE_CAST, /* and unboxing */
    ROLE_ARRAY_STORE,
    ROLE_WRITE_BARRIER,
    ROLE_DISPATCH, /* of an interface call */
    ROLE_GENERIC_LOOKUP,
    ROLE_STATICS,
    ROLE_INTEROP, /* getting into native code and back */
    ROLE_NATIVE,  /* a native library's own work; only a SampleCause has this role */
    ROLE_ZEROING,
    ROLE_COPY,
    ROLE_LOCK,
    ROLE_EXCEPTION,
    ROLE_JIT,       /* compiling a method, and loading what it needs */
    ROLE_PROFILING, /* the counters of instrumented code */
    ROLE_ARITHMETIC,
    ROLE_CALL_STUB, /* a jump on the way to a method */
    ROLE_RUNTIME,   /* anything else that the runtime does */
    ROLE_COUNT
} CodeRole;

/* For programs: "allocation", "write-barrier" and so on. NULL for ROLE_NONE. */
const char *code_role_name(CodeRole role);

/* For people, as the name of code that has no other: "[write barrier]". */
const char *code_role_label(CodeRole role);

/* The role of a method, a native function or a call's target in a listing. NULL has none. */
CodeRole code_role_of_name(const char *name);
