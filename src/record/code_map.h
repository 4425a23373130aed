/* What the unwinder needs to know of the code at an address: the bytes of a managed method, which
 * an agent sent or an assembly holds, or the frame information of a native library. */
#pragma once

#include "code/frame.h"
#include "record/symbolizer.h"

typedef struct CodeMap CodeMap;

/* It borrows the symbolizer. */
CodeMap *code_map_new(Symbolizer *symbolizer);
void code_map_free(CodeMap *map);

/* Follows a RECORD_AGENT that brings or takes away code. Others are ignored. */
void code_map_take(CodeMap *map, const Record *record);

typedef enum {
    PLACE_NOWHERE, /* not executable */
    PLACE_MANAGED,
    PLACE_NATIVE,
    PLACE_STUB, /* generated, or between the methods of an assembly */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    CodeBytes code;    /* of PLACE_MANAGED; without bytes if the agent was not asked for them */
    uint64_t method;   /* the id of one in Tier0 or OSR code, which share a frame; else 0 */
    ElfFrames *frames; /* of PLACE_NATIVE; may be NULL */
    uint64_t offset;   /* of PLACE_NATIVE, in its file */
} Place;

Place code_map_find(CodeMap *map, const ProcessState *process, uint64_t address, uint64_t time);
