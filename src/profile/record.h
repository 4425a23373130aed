/* A record is one fact about a run. The sampler and the recorder produce records, a recording file
 * is a sequence of them, and a Profile is what they add up to, so a live profile and a loaded one
 * are built by the same code. A record borrows all that it points to. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "wire/messages.h"

#define RECORD_MAX_FRAMES 512
#define EVENTS_MAX 32

/* Paths that name no file. */
#define IMAGE_KERNEL "[kernel]"
#define IMAGE_GENERATED "[generated]" /* executable memory that the process itself filled */

/* These numbers are in the file. */
typedef enum {
    RECORD_INFO = 1,
    RECORD_EVENT = 2,
    RECORD_PROCESS = 3,
    RECORD_MAPPING = 4,
    RECORD_SYMBOL = 5,
    RECORD_PRECOMPILED = 6,
    RECORD_SAMPLE = 7,
    RECORD_LOST = 8,
    RECORD_NOTE = 9,
    RECORD_AGENT = 10,
    RECORD_THREAD = 11,
    RECORD_END = 12,
} RecordType;

typedef struct {
    uint32_t frequency;
    bool has_stacks, has_kernel, by_timer;
    const char *command, *cpu;
} InfoRecord;

typedef struct {
    bool nanoseconds;
    const char *name;
} EventRecord;

/* A new program image: by exec, or by fork if it has a parent, whose mappings it then shares. */
typedef struct {
    uint32_t parent_pid;
    const char *name;
} ProcessRecord;

/* A thread took a name. */
typedef struct {
    uint32_t tid;
    const char *name;
} ThreadRecord;

/* Executable memory. */
typedef struct {
    uint64_t start, size;
    uint64_t offset; /* in the file */
    const char *path;
} MappingRecord;

/* A function in a mapped file that took a sample. The last fields are RECORD_PRECOMPILED's. */
typedef struct {
    const char *path;
    uint64_t offset; /* in the file */
    uint32_t size;
    const char *name;

    const uint8_t *mvid;
    uint32_t rva;
    uint32_t token;
    const char *instantiation;
    const char *signature;
    const uint8_t *bytes; /* `size` of them, or NULL */
} SymbolRecord;

/* The top of a thread's stack as it was sampled. It is for record/unwinder.h, and never stored. */
typedef struct {
    uint64_t stack_pointer, frame_pointer;
    uint16_t chain_start; /* the sample's frames before this one are the kernel's, and its caller */
    uint32_t size;
    const uint8_t *bytes;
} StackCopy;

typedef struct {
    uint32_t tid;
    uint8_t event;
    uint64_t address, period;
    uint64_t top_of_stack; /* the word at the stack pointer, or 0 */
    uint16_t frame_count;
    const UnalignedAddress *frames; /* return addresses, the nearest first */
    bool unwound; /* else the frames are the bare chain of frame pointers, with its gaps */
    const StackCopy *copy;
} SampleRecord;

typedef struct {
    RecordType type;
    uint32_t pid;
    uint64_t time;
    union {
        InfoRecord info;
        EventRecord event;
        ProcessRecord process;
        ThreadRecord thread;
        MappingRecord mapping;
        SymbolRecord symbol;
        SampleRecord sample;
        uint64_t lost;
        const char *note;
        const Message *agent;
    };
} Record;

typedef struct {
    void (*take)(const Record *record, void *context);
    void *context;
} RecordSink;

static inline void record_send(const RecordSink *sink, const Record *record)
{
    sink->take(record, sink->context);
}

/* Appends what follows a record's size in a file. */
void record_encode(Writer *out, const Record *record);

/* The way back; `message` is the room for an agent's. False if the bytes are malformed. A type
 * that this version does not know decodes to its header alone. */
bool record_decode(Cursor *in, Record *record, Message *message);
