/* Writes a recording by hand, fact by fact, for tests that need a profile with a known answer. */
#pragma once

#include "profile/profile.h"
#include "profile/record.h"

enum {
    SCRIPTED_PID = 100,
    SCRIPTED_TID = 101,
    SCRIPTED_MODULE = 0x50,
    SCRIPTED_START = 1000,
    SCRIPTED_PERIOD = 1000000,
};

/* Starts with the header, the event cpu-clock, and one .NET process with one collectible module. */
void scripted_open(Writer *out, bool stacks);

void scripted_record(Writer *out, Record record);
void scripted_message(Writer *out, Message message);
/* Its FunctionID is `id`, and its token the id's low 16 bits. */
void scripted_method(Writer *out, uint64_t id, const char *name, const char *parameters);
/* 0x100 bytes of code that open a frame. */
void scripted_code(Writer *out, uint64_t time, uint64_t method, Tier tier, uint64_t address);
void scripted_mapping(Writer *out, uint64_t time, uint64_t start, uint64_t size, const char *path);
void scripted_sample(Writer *out, uint64_t time, uint64_t address);

/* Ends the recording and reads it. */
Profile *scripted_load(Writer *out);
