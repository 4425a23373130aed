/*
 * The precompiled (ReadyToRun) code in an assembly: which method an address belongs to, its bytes,
 * its IL offsets, and what its calls refer to.
 *
 * Addresses are RVAs: the address minus the module's base, or assembly_rva_of_offset().
 * Opening indexes the image's entry points (about 5 ms for System.Private.CoreLib); names are
 * decoded only when asked for.
 */
#pragma once

#include "symbols/assembly.h"

typedef struct ReadyToRun ReadyToRun;

/* One precompiled body, its exception handlers included. */
typedef struct {
    uint32_t rva;
    uint32_t size;
    uint32_t token;    /* a MethodDef of this assembly; 0 for generic code from another one */
    uint32_t instance; /* non-zero and distinct for each instantiation of generic code */
    uint32_t function; /* its first row in the image's table of runtime functions */
} ReadyToRunMethod;

/* From this native offset on, the code belongs to this IL offset (-1 none, -2 prolog, -3 epilog).
 */
typedef struct {
    uint32_t native_offset;
    int32_t il_offset;
} ReadyToRunBound;

/* NULL if the assembly holds IL alone. The assembly must outlive the result. */
ReadyToRun *readytorun_open(const Assembly *assembly);
void readytorun_free(ReadyToRun *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReadyToRun, readytorun_free)

/* False for an address in no method: a thunk (see below), padding or data. */
bool readytorun_find(const ReadyToRun *image, uint32_t rva, ReadyToRunMethod *method);
/* Whether the address is in the small stubs through which calls are bound on first use. */
bool readytorun_is_thunk(const ReadyToRun *image, uint32_t rva);
/* Never NULL. The caller frees it. */
char *readytorun_method_name(const ReadyToRun *image, const ReadyToRunMethod *method);
/* The type's arguments, then the method's: "<int,string>;<long>", or "". The caller frees it. */
char *readytorun_method_instantiation(const ReadyToRun *image, const ReadyToRunMethod *method);
/* method->size bytes, borrowed; NULL if the file is cut short. */
const uint8_t *readytorun_method_code(const ReadyToRun *image, const ReadyToRunMethod *method);
/* ReadyToRunBound in native order; empty if the image has none. The caller frees it. */
GArray *readytorun_method_bounds(const ReadyToRun *image, const ReadyToRunMethod *method);
/* What the import cell or method entry at this address stands for, or NULL. The caller frees it. */
char *readytorun_target_name(const ReadyToRun *image, uint32_t rva);
