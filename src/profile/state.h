/* How a Profile is built, for the files that build it. Records are applied as they come, in
 * roughly time order. A sample waits until it is resolved, since the news of the code that it fell
 * in travels by another road and can come later. */
#pragma once

#include "profile/profile.h"
#include "profile/range_index.h"
#include "profile/record.h"

/* A file that is mapped as code, or one of the IMAGE_ pseudo-files. */
typedef struct {
    const char *path;
    CodeKind kind;                /* of its functions */
    RangeIndex *symbols;          /* ImageSymbol, by file offset */
    const CodeVersion *anonymous; /* stands for all that has no symbol; NULL until needed */
} Image;

typedef struct {
    const Method *method;
    uint64_t offset;
    uint32_t size;
    uint32_t rva;
    const uint8_t *bytes;
    const CodeVersion *shared; /* NULL for ReadyToRun code, which each process has its own of */
} ImageSymbol;

typedef struct {
    Image *image;
    uint64_t start, offset;
} Mapping;

typedef struct ProcessState ProcessState;
struct ProcessState {
    Process process;
    ProcessState *previous; /* the image that had this pid before */
    ProcessState *parent;   /* whose mappings it took over by fork */
    /* These are NULL until they are needed: a build starts thousands of small processes. */
    RangeIndex *mappings;
    GHashTable *gc_threads; /* the ids of the threads that do nothing but collect */
    struct AgentState *agent;
};

/* What one process's agent has said. */
typedef struct AgentState {
    RangeIndex *code;        /* CodeVersion: what the JIT compiled, and stubs */
    RangeIndex *precompiled; /* CodeVersion: ReadyToRun code that took a sample */
    RangeIndex *collections; /* over times, not addresses: the thread that was collecting */
    GHashTable *modules;     /* id -> LoadedModule */
    GHashTable *methods;     /* id -> LoadedMethod */
    GHashTable *names;       /* address -> AddressName */
    GHashTable *doors; /* a return address in the runtime -> the method whose call led there */
    GHashTable *never_inlined; /* method id -> the first reason */
    GHashTable *histograms;    /* Method -> GArray of Histogram */
    uint64_t silent_from;      /* when it stopped telling of new code, or 0 */
    uint64_t collection_start, iteration_start;
    uint32_t collection_tid;
} AgentState;

typedef struct {
    Sample sample;
    uint64_t top_of_stack;
} WaitingSample;

struct ProfileState {
    GStringChunk *strings; /* and code bytes */
    GPtrArray *blocks;     /* whatever else lives as long as the profile */
    GHashTable *processes; /* pid -> its latest ProcessState */
    GHashTable *images;    /* path -> Image */
    GHashTable *modules;   /* a set, by path and MVID */
    GHashTable *methods;   /* a set, by identity */
    GArray *waiting;       /* WaitingSample; `process` holds the pid for now */
    GArray *incidents;     /* Incident */
    bool discards_samples;
    bool resolved_early;
    const CodeVersion *unknown, *stubs, *collector; /* made when first needed */
};

Profile *profile_new(void);
void profile_apply(Profile *profile, const Record *record);
void compilation_apply(Profile *profile, ProcessState *process, const Message *message);
void incident_apply(Profile *profile, const ProcessState *process, const Message *message);
void profile_apply_message(Profile *profile, uint32_t pid, const Message *message);

/* Resolves the samples taken before `time`. PROFILE_FOREVER is for when no more records will come,
 * and also corrects what was resolved too early. */
void profile_resolve(Profile *profile, uint64_t time);
/* Resolved or not. */
void profile_forget_samples(Profile *profile);

/* Drops the resolved samples that were taken before `time`, and gives their memory back. */
void profile_trim_samples(Profile *profile, uint64_t time);

/* Gives the nameless frames of a resolved and unwound sample the names of what they are doing. */
void profile_name_runtime(Profile *profile, Sample *sample);

/* The image that had this pid at that time. One is made if the pid was never announced. */
ProcessState *profile_process_at(Profile *profile, uint32_t pid, uint64_t time);
ProcessState *profile_add_process(Profile *profile, uint32_t pid, uint64_t time, const char *name);
/* Made if need be. */
AgentState *process_agent_state(ProcessState *process);
void agent_state_free(AgentState *agent);

/* The image behind an address, and the address's offset in it. NULL if nothing is mapped there. */
Image *profile_image_at(Profile *profile, const ProcessState *process, uint64_t address,
                        uint64_t time, uint64_t *offset);

/* These return the one that is already there, if there is one. They copy what they keep. */
const Module *profile_intern_module(Profile *profile, const char *path, const uint8_t *mvid);
Image *profile_intern_image(Profile *profile, const char *path);
Method *profile_intern_method(Profile *profile, const Method *pattern);

/* A new version of the method, which holds from `load_time` on. */
CodeVersion *profile_add_code(Profile *profile, const Method *method, uint64_t start, uint32_t size,
                              uint64_t load_time);

/* Zeroed memory that lives as long as the profile. */
void *profile_allocate(Profile *profile, size_t count, size_t size);
const uint8_t *profile_keep_bytes(Profile *profile, const uint8_t *bytes, size_t size);
