/* The model of one profiled run: which code existed where and when, and where the samples fell.
 *
 *     Sample -> CodeVersion -> Method -> Module
 *
 * Everything that can take a sample is a Method with CodeVersions, native functions and stubs too,
 * so a resolved sample never has a NULL code: what cannot be named has the kind CODE_UNKNOWN.
 * A Profile is loaded from a file (profile/recording.h) or grown live (record/recorder.h). It
 * owns all that it points to. Processes, modules, methods and code versions never move, so their
 * pointers are their identity; samples and frames do move while the profile grows.
 * Times are nanoseconds on CLOCK_MONOTONIC of the machine that recorded. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "host/doubts.h"
#include "host/secrets.h"
#include "profile/role.h"
#include "wire/messages.h"

#define PROFILE_FOREVER UINT64_MAX

typedef enum {
    CODE_MANAGED, /* compiled by the JIT, or ReadyToRun */
    CODE_RUNTIME,
    CODE_JIT,
    CODE_GC,
    CODE_NATIVE,
    CODE_KERNEL,
    CODE_STUB,
    CODE_UNKNOWN,
    CODE_KIND_COUNT
} CodeKind;

/* "managed", "runtime", "jit", "gc", "native", "kernel", "stub" or "unknown". */
const char *code_kind_name(CodeKind kind);

/* One program image: a process that calls exec becomes a new Process with the same pid. */
typedef struct {
    uint32_t pid;
    const char *name;
    const char *runtime_version; /* NULL if no agent spoke from this process */
    const char *command;         /* likewise */
    bool attached;               /* the agent came late, so earlier code has no inline trees */
    uint64_t start_time;
    guint index; /* in Profile.processes */
} Process;

/* A managed assembly, or a native library (whose mvid is all zero). */
typedef struct {
    const char *path; /* on the machine that recorded; for a module without a file, its name */
    uint8_t mvid[MVID_SIZE];
} Module;

/* Managed methods are one per MVID, token and instantiation, whichever process ran them. */
typedef struct {
    CodeKind kind;
    const char *name;          /* "Shapes.Total"; overloads share it */
    const char *signature;     /* "(IShape[], long)", or "" */
    const char *instantiation; /* "" unless generic */
    const Module *module;      /* NULL for stubs and unknown code */
    uint32_t token;            /* MethodDef; 0 for dynamic methods and whatever is not managed */
    GPtrArray *versions;       /* CodeVersion, oldest first; empty if it was only ever inlined */
    guint index;               /* in Profile.methods, for tallies in plain arrays */
    CodeRole role;
} Method;

/* From native_offset up to the next mapping, the code comes from il_offset in one inline node. */
typedef struct {
    uint32_t native_offset;
    int32_t il_offset;
    uint32_t node; /* index in CodeVersion.inlines; 0, the method itself, in the plain IL map */
} CodeMapping;

typedef struct {
    const Method *method; /* NULL if the runtime never described it */
    uint32_t parent;      /* node 0, the root, is its own parent; parents come before children */
    int32_t call_site_il; /* in the parent; IL_OFFSET_NONE where the runtime does not tell */
} CodeInline;

typedef struct CodeOrigin CodeOrigin; /* see profile/reasons.h */

/* One compiled body. The fields from `bytes` on are NULL and 0 where they are not known. */
typedef struct {
    const Method *method;
    const Process *process; /* NULL for native code, which all processes share */
    Tier tier;              /* meaningful for CODE_MANAGED only */
    uint64_t start;
    uint32_t size;
    uint64_t load_time;   /* 0 if it was there before the recording began */
    uint64_t unload_time; /* PROFILE_FOREVER if it never went */
    uint64_t function_id; /* the runtime's FunctionID in that process; 0 for ReadyToRun code */
    uint64_t rejit_id;
    uint64_t
        image_base; /* ReadyToRun: where the module was mapped, so start - image_base is an RVA */
    guint index;    /* in Profile.code_versions */

    const uint8_t *bytes;
    const CodeMapping *il_map; /* sorted by native offset */
    uint32_t il_map_count;
    const CodeInline *inlines;
    uint32_t inline_count;
    const CodeMapping *inline_map; /* like il_map, but reaching into the inlinees */
    uint32_t inline_map_count;
    const CodeOrigin *origin;
} CodeVersion;

typedef struct {
    const char *name; /* "cpu-clock" */
    bool nanoseconds; /* periods are CPU time, not a count */
    uint64_t samples;
    uint64_t total; /* the sum of its samples' periods */
} ProfileEvent;

/* A caller on a sample's stack. */
typedef struct {
    uint64_t address; /* the return address */
    const CodeVersion *code;
} Frame;

typedef struct {
    uint64_t time;
    uint64_t address;
    uint64_t period; /* how many events (or nanoseconds) this sample stands for */
    const CodeVersion *code;
    uint32_t tid;
    uint32_t process;     /* index in Profile.processes */
    uint32_t first_frame; /* its callers in Profile.frames, the nearest first */
    uint16_t frame_count;
    uint16_t near_count; /* in a recording without stacks: those up to the nearest managed one */
    uint8_t event;       /* index in Profile.events */
    bool unwound; /* else its callers came from frame pointers alone, and some may be missing */
} Sample;

/* One measured BenchmarkDotNet iteration. */
typedef struct {
    uint64_t start_time, end_time;
    uint64_t operations;
} ProfileIteration;

typedef struct ProfileState ProfileState;

typedef struct {
    const char *command; /* as one line, for display */
    const char *cpu;     /* the model name of the machine that recorded */
    uint64_t start_time, end_time;
    uint32_t frequency; /* samples a second that were asked for */
    bool has_stacks;
    bool has_kernel; /* kernel time could be seen */
    bool by_timer;   /* the agent's CPU timer sampled, not perf_event_open */
    bool complete;   /* false if the recording was cut short, or is still growing */
    uint64_t lost;   /* samples that were dropped */

    GArray *events;           /* ProfileEvent; the first is the default one */
    GArray *samples;          /* Sample, in time order */
    GArray *frames;           /* Frame */
    GArray *iterations;       /* ProfileIteration, in time order */
    GPtrArray *processes;     /* Process */
    GPtrArray *modules;       /* Module */
    GPtrArray *methods;       /* Method */
    GPtrArray *code_versions; /* CodeVersion */
    Doubts *notes;            /* sentences on what could not be seen; show them with any result */

    ProfileState *state; /* private: see profile/state.h */
} Profile;

void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

static inline const Sample *profile_sample(const Profile *profile, guint index)
{
    return &g_array_index(profile->samples, Sample, index);
}

static inline const Frame *profile_frame(const Profile *profile, const Sample *sample, guint depth)
{
    return &g_array_index(profile->frames, Frame, sample->first_frame + depth);
}

/* How many of its callers are known, which without stacks is too few to count totals by. */
static inline guint sample_known_frames(const Sample *sample)
{
    return MAX(sample->frame_count, sample->near_count);
}

/* The index of the first sample taken at or after `time`. */
guint profile_first_sample_at(const Profile *profile, uint64_t time);

/* Finds an event by name; NULL means the first. The error lists the events that were recorded. */
bool profile_find_event(const Profile *profile, const char *name, guint *index, GError **error);

/* The JIT-compiled body or stub, or else the sampled ReadyToRun body, that held `address` at
 * `time`. NULL if there was none. */
const CodeVersion *profile_code_at(const Profile *profile, const Process *process, uint64_t address,
                                   uint64_t time);

/* The method behind a FunctionID, or NULL. */
const Method *profile_method_by_id(const Profile *profile, const Process *process,
                                   uint64_t function_id);

/* What an address that code refers to stands for: an indirection cell, a stub, a method table or
 * a runtime helper. */
typedef struct {
    const char *name;
    SymbolKind kind;
    uint64_t function_id; /* of the method that a call through it reaches, or 0 */
    TypeKind type_kind;
} AddressName;

/* NULL if the agent did not name that address. */
const AddressName *profile_address_name(const Profile *profile, const Process *process,
                                        uint64_t address);

/* Whether `pattern` is a part of the method's name, in any letter case, with '.', ':' or "::". */
bool method_matches(const Method *method, const char *pattern);
/* Whether any of its code gathered a PGO profile. */
bool method_was_instrumented(const Method *method);

static inline bool method_is_harness(const Method *method)
{
    return g_str_has_prefix(method->name, "BenchmarkDotNet.");
}

/* For masking its command lines in a file that is made for sharing. */
Secrets *profile_secrets(const Profile *profile);
