/* How to step out of a native function, from the call frame information (.eh_frame) that even a
 * stripped library keeps for C++ exceptions. */
#pragma once

#include "code/frame.h"

typedef struct ElfFrames ElfFrames;

/* NULL if the file cannot be read, is not ELF, or has no such information. */
ElfFrames *elf_frames_open(const char *path);
void elf_frames_free(ElfFrames *frames);

/* The rule at this offset of the file. False if there is none that a FrameRule can hold. */
bool elf_frames_find(ElfFrames *frames, uint64_t offset, FrameRule *rule);
