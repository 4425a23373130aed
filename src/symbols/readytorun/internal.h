/* What the three files that read a ReadyToRun image share. */
#pragma once

#include "symbols/assembly.h"
#include "symbols/assembly_internal.h"
#include "symbols/signature.h"

typedef enum {
    SECTION_FIRST = 100,
    SECTION_IMPORTS = 101,
    SECTION_RUNTIME_FUNCTIONS = 102,
    SECTION_METHOD_ENTRY_POINTS = 103,
    SECTION_DEBUG_INFO = 105,
    SECTION_CALL_THUNKS = 106,
    SECTION_INSTANCE_ENTRY_POINTS = 109,
    SECTION_MANIFEST_METADATA = 112,
    SECTION_HOT_COLD_MAP = 120,
    SECTION_END
} ReadyToRunSection;

/* Whose body starts at a runtime function; both 0 for a later part of the body before it. */
typedef struct {
    uint32_t token;
    uint32_t signature; /* the RVA of an instantiation's signature */
} FunctionOwner;

typedef struct ReadyToRun {
    const Assembly *assembly;
    uint16_t major_version;
    PeRange sections[SECTION_END - SECTION_FIRST];
    Cursor functions;
    uint32_t function_count;
    FunctionOwner *owners; /* for each runtime function */
    Metadata manifest;     /* references that the precompiler added; empty if there are none */
    GHashTable *siblings;  /* module index to Assembly or NULL, opened when a name needs one */
} ReadyToRun;

static inline PeRange readytorun_section(const ReadyToRun *image, ReadyToRunSection section)
{
    return image->sections[section - SECTION_FIRST];
}

/*
 * Steps over the signature of an instantiated method's entry point. Gives the method's MethodDef
 * token, or 0 if another assembly defines it.
 */
uint32_t readytorun_skip_signature(const ReadyToRun *image, Cursor *signature);
/* The name in such a signature, or NULL. */
char *readytorun_signature_name(const ReadyToRun *image, Cursor signature);
/* The name for an import cell, or NULL. */
char *readytorun_import_name(const ReadyToRun *image, uint32_t rva);
