/* One loaded copy of libclrjit.so, seen as ELF segments: who it is, and where its tables are. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    JIT_VERSION_SIZE = 32,
    JIT_BUILD_ID_SIZE = 65
};

typedef struct {
    uintptr_t start, end;
} Span;

static inline bool span_holds(Span span, uintptr_t address, size_t size)
{
    return address >= span.start && address <= span.end && size <= span.end - address;
}

typedef int (*CompileMethod)(void *self, void *runtime, void *method, unsigned flags,
                             uint8_t **code, uint32_t *code_size);

/* ICorJitCompiler. Only its first method is used; the rest are room for any version's. */
enum {
    JIT_OTHER_METHODS = 7
};
typedef struct {
    CompileMethod compile_method;
    uintptr_t others[JIT_OTHER_METHODS];
} JitMethods;

typedef struct {
    const JitMethods *methods;
} JitCompiler;

typedef struct {
    JitCompiler *(*get_jit)(void); /* NULL is its answer until `startup` has run */
    void (*startup)(void *host);
    Span code, constants, data, relro; /* relro is the part of data made read-only after loading */
    unsigned major;                    /* 0 if the version is not known */
    char version[JIT_VERSION_SIZE];    /* of the runtime: "10.0.12" */
    char build_id[JIT_BUILD_ID_SIZE];
} JitImage;

/* The libclrjit.so beside the loaded libcoreclr.so. False if there is no such runtime. */
bool jit_image_locate(char *path, size_t size);
/* Loads the file, or finds it loaded. It is never unloaded. */
bool jit_image_open(JitImage *image, const char *path);
/* The segments alone of the loaded file that holds this address, such as a single-file program. */
bool jit_image_describe(JitImage *image, uintptr_t address);
/* Loads the same file again, with its own globals. Each copy needs its own number. */
bool jit_image_open_copy(JitImage *image, const char *path, unsigned number);
/* Overwrites one pointer within relro. */
bool jit_image_patch(const JitImage *image, uintptr_t *slot, uintptr_t value);
/* Overwrites code at an offset, in a copy that no other thread is running. */
bool jit_image_rewrite(const JitImage *copy, size_t offset, const void *code, size_t size);

/* These read machine code, so each CPU has its own. */

/* What get_jit will answer once the JIT has started; NULL if that cannot be told. */
JitCompiler *jit_image_predict_compiler(const JitImage *image);
/* The one slot in relro that holds a function which only returns this string, or NULL. */
uintptr_t *jit_image_find_name_slot(const JitImage *image, const char *name);
/* Where the JIT keeps a number that it read from its host under this name, with a default of 0. */
int32_t *jit_image_find_setting(const JitImage *image, const char *name);
