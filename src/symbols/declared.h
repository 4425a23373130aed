/* What a method's declaration in the source must look like. */
#pragma once

#include "symbols/assembly.h"

enum {
    IMPLEMENTATION_PRESERVE_SIGNATURE = 0x80
};

/* A MethodDef's bare name, or for a constructor its type's. The caller frees it. */
char *assembly_method_declared_name(const Assembly *assembly, uint32_t token, bool *constructs);
