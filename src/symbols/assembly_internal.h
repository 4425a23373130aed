/* The parts of an Assembly, for the readers in this folder that go further into the file. */
#pragma once

#include "symbols/metadata.h"
#include "symbols/pe.h"

struct Assembly {
    GBytes *bytes;
    char *path; /* NULL if it was opened from memory */
    Pe pe;
    Metadata metadata;
    const uint8_t *mvid;
    PeRange native_header;
};

/* A MethodDef's body, from its header on. It has failed for a method without one. */
Cursor assembly_method_header(const Assembly *assembly, uint32_t token);
