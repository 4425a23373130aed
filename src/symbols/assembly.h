/*
 * A .NET assembly on disk: a PE file that holds ECMA-335 metadata, IL, and perhaps precompiled
 * code (readytorun.h) and its own PDB (pdb.h).
 *
 * The file is mapped and read on demand, so opening one costs the same whatever its size. Damage
 * that opening does not notice gives NULL or false later, never a crash.
 *
 * Names look like "Name.Space.Outer+Inner<int>.Method<T>", without parameters.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ASSEMBLY_MVID_SIZE = 16
};

typedef struct Assembly Assembly;

typedef enum {
    BINDING_ELSEWHERE, /* the token is a reference by name, which does not say */
    BINDING_DIRECT,
    BINDING_VIRTUAL,
    BINDING_NATIVE, /* there is no IL: the runtime or a native library has the code */
} MethodBinding;

/* The path may lead into a single-file program (bundle.h). */
Assembly *assembly_open(const char *path, GError **error);
/* Keeps a reference to the bytes. */
Assembly *assembly_open_bytes(GBytes *bytes, GError **error);
void assembly_free(Assembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assembly, assembly_free)

/* The module's identity, in the byte order of the file and of the runtime's GUID. */
const uint8_t *assembly_mvid(const Assembly *assembly);
/* "System.Private.CoreLib", or "" if the file has no manifest. Borrowed. */
const char *assembly_name(const Assembly *assembly);
/* Whether DebuggableAttribute turns the JIT's optimiser off, as a Debug build's does. */
bool assembly_is_debug_build(const Assembly *assembly);

/* The MethodDef tokens run from 0x06000001 for this many. */
uint32_t assembly_method_count(const Assembly *assembly);
/* The name for a MethodDef, MemberRef or MethodSpec token, or NULL. The caller frees it. */
char *assembly_method_name(const Assembly *assembly, uint32_t token);
/* A MethodDef's bare name, or for a constructor its type's. The caller frees it. */
char *assembly_method_declared_name(const Assembly *assembly, uint32_t token, bool *constructs);
/* The MethodDef that one of those tokens is or instantiates; 0 if it refers to one by name. */
uint32_t assembly_method_definition(const Assembly *assembly, uint32_t token);
/* How a call of one of those tokens finds its code. */
MethodBinding assembly_method_binding(const Assembly *assembly, uint32_t token);
/* The same tokens' parameter list, "(int[], ref long)", or NULL. The caller frees it. */
char *assembly_method_parameters(const Assembly *assembly, uint32_t token);
/* A MethodDef's IL without its header, borrowed; NULL for a method that has none. */
const uint8_t *assembly_method_il(const Assembly *assembly, uint32_t token, size_t *size);

/* A hash of a MethodDef's name, signature and body that goes by what its tokens name, so that it is
 * the same after an edit elsewhere (wire/il/hash.h). It is the hash in the method's key. 0 for
 * another token. */
uint32_t assembly_method_hash(const Assembly *assembly, uint32_t token);
/* The same without the method's own name and signature, so that it outlives a renaming. */
uint32_t assembly_method_body_hash(const Assembly *assembly, uint32_t token);

/* MethodImplOptions */
enum {
    IMPLEMENTATION_NO_INLINING = 0x8,
    IMPLEMENTATION_SYNCHRONIZED = 0x20,
    IMPLEMENTATION_NO_OPTIMIZATION = 0x40,
    IMPLEMENTATION_PRESERVE_SIGNATURE = 0x80,
    IMPLEMENTATION_AGGRESSIVE_INLINING = 0x100,
    IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION = 0x200,
};

/* A MethodDef's IL, with what lies around it. Whatever it lacks is 0. */
typedef struct {
    uint32_t implementation;
    const uint8_t *il;
    size_t il_size;
    uint32_t local_count;
    bool has_catch;   /* with a filter or without */
    bool has_finally; /* or a fault handler */
} MethodBody;

MethodBody assembly_method_body(const Assembly *assembly, uint32_t token);

/* Whether a token is a Field of this assembly that is readonly, and a number, a char or a bool. */
bool assembly_field_is_readonly_number(const Assembly *assembly, uint32_t token);

typedef struct {
    uint32_t rva, file_offset, size;
    bool is_code;
} AssemblySection;

/* False past the last section of the file. */
bool assembly_section(const Assembly *assembly, uint32_t index, AssemblySection *section);

/*
 * The runtime maps each section of a precompiled assembly from the file, so the kernel reports a
 * file offset for an address in it. This gives the relative virtual address (RVA) of that byte.
 */
bool assembly_rva_of_offset(const Assembly *assembly, uint64_t file_offset, uint32_t *rva);
