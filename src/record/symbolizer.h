/* Names the native and ReadyToRun functions that samples fall in, from the files on this machine.
 * That happens while recording, so that a recording needs none of those files later. */
#pragma once

#include "profile/state.h"
#include "symbols/elf_frames.h"

typedef struct Symbolizer Symbolizer;

/* The sink must apply its records to the profile. */
Symbolizer *symbolizer_new(Profile *profile, RecordSink sink);
void symbolizer_free(Symbolizer *symbolizer);

typedef struct {
    const Image *image; /* NULL if nothing is mapped there */
    uint64_t offset;
    const ImageSymbol *symbol; /* may be NULL, as may the next */
    ElfFrames *frames;
} FilePlace;

/* What is mapped at an address. A function that the profile does not know yet is sent to it. */
FilePlace symbolizer_find(Symbolizer *symbolizer, const ProcessState *process, uint64_t address,
                          uint64_t time);

/* Sends a record for each function of this RECORD_SAMPLE that the profile does not know yet. */
void symbolizer_visit(Symbolizer *symbolizer, const Record *record);

/* Sends the kernel's functions among all that were visited. They wait for the end, because reading
 * their list takes a tenth of a second, which a program that waits for us would feel. */
void symbolizer_name_kernel(Symbolizer *symbolizer);
