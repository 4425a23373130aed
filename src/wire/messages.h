/* What the agent and the command say to each other.
 *
 * A frame is a header (u32 body size, u32 type, u64 time) and a body. The agent opens with HELLO
 * and holds its host until START, so nothing is compiled unseen. After that it describes each
 * thing once, before the first message that mentions it: a MODULE before its METHODs, and the
 * METHODs and SYMBOLs that a CODE refers to before that CODE.
 *
 * Ids are the runtime's own pointers. They mean something in one process only, and may be given
 * out again after an unload, in which case they are described again. Across processes a method is
 * its (mvid, token, instantiation). Times are nanoseconds of CLOCK_MONOTONIC.
 *
 * A decoded message points into the bytes it came from. Its strings are never NULL. */
#pragma once

#include "wire/cursor.h"
#include "wire/writer.h"

enum {
    WIRE_VERSION = 1,
    MESSAGE_HEADER_SIZE = 16,
    MESSAGE_MAX_BODY = 64 << 20,
    MVID_SIZE = 16,
    SAMPLE_MAX_FRAMES = 127,
    INCIDENT_MAX_FRAMES = 32,
};

typedef enum {
    /* From the agent. HELLO keeps its number and first field in every version. */
    MESSAGE_HELLO = 1,
    MESSAGE_NOTE = 2,
    MESSAGE_READY = 3, /* No body. START took effect, and what existed before it is described. */
    MESSAGE_MODULE = 4,
    MESSAGE_MODULE_UNLOAD = 5, /* `unload.id` is the module. Its methods and code are gone. */
    MESSAGE_METHOD = 6,
    MESSAGE_CODE = 7,
    MESSAGE_CODE_UNLOAD = 8, /* `unload.id` is the code's address. */
    MESSAGE_SYMBOL = 9,
    MESSAGE_ITERATION = 10,
    MESSAGE_SAMPLE = 11,
    MESSAGE_REJIT_DONE = 12,
    MESSAGE_GC = 13,
    MESSAGE_COMPILATION = 14,
    MESSAGE_INCIDENT = 15,
    MESSAGE_STALE_INLINEE = 20,
    /* From the command. */
    MESSAGE_START = 64,
    MESSAGE_SAMPLING = 65,
    MESSAGE_REJIT = 66,
    MESSAGE_SYNC = 67, /* Comes back as it went, behind everything that happened before it. */
    MESSAGE_EXIT = 68, /* No body. A launched process exits in good order, writing its PGO data. */
    MESSAGE_EXISTING = 69,
    MESSAGE_RENEW = 70, /* Answered by a REJIT_DONE. */
    MESSAGE_METER = 80, /* Comes back filled in. */
    /* Either way, with bodies that wire/steering.h defines. Read them from `Message.body`. */
    MESSAGE_STEERING_FIRST = 256,
    MESSAGE_STEERING_LAST = 511,
} MessageType;

typedef enum {
    TIER_UNKNOWN,
    TIER_0,
    TIER_0_INSTRUMENTED,
    TIER_OSR,
    TIER_1_INSTRUMENTED,
    TIER_1,
    TIER_FULL_OPTS,
    TIER_MIN_OPTS,
    TIER_READY_TO_RUN,
    TIER_COUNT,
} Tier;

/* "Tier0", "Tier0-instrumented", "OSR" and so on; "unknown". */
const char *tier_name(Tier tier);
/* Tier1, OSR or FullOpts: optimised by the JIT, and free of instrumentation. */
bool tier_is_optimised(Tier tier);
/* Tier0 or instrumented: compiled by the JIT, and waiting to be replaced. */
bool tier_is_warming(Tier tier);

typedef struct {
    uint32_t version; /* If this is not WIRE_VERSION, the other fields are empty. */
    uint32_t pid;
    bool attached; /* The process was already running: older code has no inline trees. */
    uint16_t runtime_major, runtime_minor, runtime_patch;
    const char *runtime_path; /* Of libcoreclr.so; libclrjit.so lies beside it. */
    const char *command_line; /* Arguments joined by spaces. */
} HelloMessage;

typedef enum {
    NOTE_LIMITED,      /* Something cannot be seen or done; the rest works. */
    NOTE_SAMPLES_LOST, /* `count` timer samples were dropped. */
    NOTE_STOOD_DOWN,   /* The agent says no more. */
} NoteKind;

typedef struct {
    NoteKind kind;
    uint64_t count;
    const char *text; /* For the user. */
} NoteMessage;

enum {
    MODULE_IN_MEMORY = 1 << 0,   /* No file: `path` is only a name. */
    MODULE_COLLECTIBLE = 1 << 1, /* May be unloaded. */
    MODULE_FLAT = 1 << 2, /* Laid out as in the file; otherwise `base` + RVA is an address. */
};

typedef struct {
    uint64_t id;
    uint64_t base; /* Where the image is loaded; 0 for a dynamic module. */
    uint32_t size; /* Of the loaded image. ReadyToRun code lies within it. */
    uint32_t flags;
    uint8_t mvid[MVID_SIZE]; /* As in the #GUID heap. */
    const char *path;
} ModuleMessage;

typedef struct {
    uint64_t id;
} UnloadMessage;

typedef struct {
    uint64_t id;
    uint64_t module;
    uint8_t mvid[MVID_SIZE];
    uint32_t token;            /* A MethodDef; 0 for a dynamic method or an IL stub. */
    const char *instantiation; /* "" or "<int,string>;<long>": the type's, then the method's. */
    const char *name;          /* "System.Collections.Generic.List<int>.Add", "Outer+Inner.Run" */
    const char *parameters;    /* "(IShape[], long)", to tell overloads apart; "" if unknown. */
} MethodMessage;

enum {
    IL_OFFSET_NONE = -1,
    IL_OFFSET_PROLOG = -2,
    IL_OFFSET_EPILOG = -3
};

/* Holds from `native_offset` up to the next entry's. */
typedef struct __attribute__((packed)) {
    uint32_t native_offset;
    int32_t il_offset;
} IlMapping;

/* Node 0 is the compiled method itself. Every other node comes after its parent. */
typedef struct __attribute__((packed)) {
    uint64_t method;
    uint32_t parent;
    int32_t call_il_offset; /* In the parent. IL_OFFSET_NONE where the runtime's is unreliable. */
} InlineNode;

typedef struct __attribute__((packed)) {
    uint32_t native_offset;
    int32_t il_offset; /* In the node's method. */
    uint32_t node;
} InlineMapping;

/* One compiled body. The message's time is the end of its compilation, and is 0 for code
 * that predates the conversation. Both maps are sorted by native offset. */
typedef struct {
    uint64_t method;
    uint64_t rejit_id; /* Grows with each REJIT of the method; 0 before the first. */
    uint64_t address;
    uint32_t size;
    Tier tier;
    uint32_t byte_count; /* `size`, or 0 if the bytes were not asked for or not readable. */
    const uint8_t *bytes;
    uint32_t il_count;
    const IlMapping *il_map;
    uint32_t node_count; /* 0 if the inline tree is unknown; 1 if nothing was inlined. */
    const InlineNode *nodes;
    uint32_t inline_count;
    const InlineMapping *inline_map;
} CodeMessage;

enum {
    COMPILED_HEARD = 1 << 0, /* The JIT's calls were heard. Without this, only the time is known. */
    COMPILED_TIERED = 1 << 1, /* The runtime asked for Tier0 or Tier1. */
    COMPILED_DEBUGGABLE = 1 << 2,
    COMPILED_SKIPPING_TIERS = 1 << 3, /* Asked for Tier0, the JIT chose to optimise. */
    COMPILED_TOO_LARGE = 1 << 4,      /* Asked to optimise, the JIT chose MinOpts. */
};

typedef struct __attribute__((packed)) {
    uint64_t callee;    /* It may have no METHOD. */
    uint32_t reason;    /* Where its text begins in `reasons`. */
    uint8_t is_lasting; /* It holds for every caller, and is not given again. */
} InlineRefusal;

/* How often one type, or one method of a delegate, is in the histogram that Dynamic PGO keeps for
 * a call or a cast. Those of one histogram lie together, and so do a method's histograms. */
typedef struct __attribute__((packed)) {
    uint64_t method; /* The compiled one, or one that the JIT thought of inlining. */
    uint64_t target; /* 0 for those that can be unloaded. */
    int32_t il_offset;
    uint8_t count;
    uint8_t is_method;
} ReceiverCount;

/* How the CODE at this address came about. It follows that CODE. */
typedef struct {
    uint64_t address;
    uint64_t cpu_ns;
    uint32_t flags;
    uint32_t refusal_count, reasons_size, receiver_count;
    const InlineRefusal *refusals;
    const char *reasons; /* Strings, end to end. */
    const ReceiverCount *receivers;
} CompilationMessage;

typedef enum {
    TYPE_OTHER, /* or not told */
    TYPE_VALUE, /* A struct or an enum: on the heap, a box. */
    TYPE_DELEGATE,
} TypeKind;

typedef enum {
    SYMBOL_METHOD,   /* A method's entry stub, or the cell through which it is called. */
    SYMBOL_TYPE,     /* A method table, as in a type guard or an allocation. */
    SYMBOL_HELPER,   /* A runtime helper, or a cell or jump that leads to one. */
    SYMBOL_DISPATCH, /* The cell of an interface call. */
    SYMBOL_STUB,     /* Code that the runtime generated without the JIT. */
} SymbolKind;

/* A name for an address that code mentions: a call's target, the address of a RIP-relative
 * operand, or an immediate. A direct call to the start of a CODE needs none. */
typedef struct {
    uint64_t address;
    uint32_t size; /* Not 0 if this is code of known extent, in which samples can land. */
    SymbolKind kind;
    uint64_t method; /* For SYMBOL_METHOD. */
    const char *name;
    TypeKind type_kind; /* For SYMBOL_TYPE. A message may end before it. */
} SymbolMessage;

typedef enum {
    ITERATION_BENCHMARK, /* Around all iterations of one benchmark. */
    ITERATION_OVERHEAD_JITTING,
    ITERATION_WORKLOAD_JITTING,
    ITERATION_WORKLOAD_PILOT,
    ITERATION_OVERHEAD_WARMUP,
    ITERATION_WORKLOAD_WARMUP,
    ITERATION_OVERHEAD_ACTUAL,
    ITERATION_WORKLOAD_ACTUAL, /* A measured iteration. */
} IterationStage;

/* One of BenchmarkDotNet's iterations begins or ends. */
typedef struct {
    IterationStage stage;
    bool begins;
    uint64_t operations;
    const char *benchmark; /* For ITERATION_BENCHMARK. */
} IterationMessage;

/* A garbage collection begins or ends. A background one runs beside the program's own threads. */
typedef struct {
    bool begins;
    uint32_t tid;
} GcMessage;

typedef uint64_t __attribute__((aligned(1))) UnalignedAddress;

/* From the agent's CPU timer, which the kernel serves once a tick at most. */
typedef struct {
    uint32_t tid;
    uint64_t cpu_ns;                /* The CPU time that this sample stands for. */
    uint32_t frame_count;           /* At least 1. */
    const UnalignedAddress *frames; /* The instruction, then return addresses. */
    uint64_t stack_pointer, frame_pointer;
    uint32_t stack_size;  /* 0 without stacks. */
    const uint8_t *stack; /* From the stack pointer up. */
} SampleMessage;

typedef enum {
    INCIDENT_THROW,
    INCIDENT_WAIT,       /* for a lock, once spinning has failed; `amount` is in nanoseconds */
    INCIDENT_ALLOCATION, /* `amount` is the object's size; `count` means nothing */
    INCIDENT_KIND_COUNT
} IncidentKind;

/* One sample of what a thread did. It stands for all of its kind since the one before. */
typedef struct {
    IncidentKind kind;
    uint64_t count; /* An estimate where exceptions are many. */
    uint64_t amount;
    const char *type; /* That was thrown or allocated. */
    uint32_t frame_count;
    const UnalignedAddress *frames; /* Return addresses into managed code, the nearest first. */
} IncidentMessage;

enum {
    WATCH_CODE = 1 << 0,       /* MODULE, METHOD, CODE without bytes or maps, and unloads. */
    WATCH_DETAIL = 1 << 1,     /* With WATCH_CODE: bytes, IL maps, inline trees and SYMBOLs. */
    WATCH_ITERATIONS = 1 << 2, /* ITERATION */
    WATCH_GC = 1 << 3,         /* GC */
    WATCH_UNHURRIED = 1 << 4,  /* SYMBOLs may come a little after their code. */
    WATCH_REASONS = 1 << 5,    /* With WATCH_DETAIL and WATCH_GC: COMPILATION and INCIDENT. */
    WATCH_YIELDING = 1 << 6,   /* Between trials, the agent hangs up for any other command. */
    WATCH_SCATTERED = 1 << 7,  /* With steering: each new body lands a random way after the last. */
    WATCH_APART = 1 << 8,      /* With steering: only a steered method may inline another. */
    WATCH_REQUESTS = 1 << 12,  /* With WATCH_CODE: a METER counts ASP.NET Core's requests. */
    WATCH_NO_KNOBS = 1 << 13,  /* Steering loads no second JIT, and so offers no settings. */
    WATCH_SPARING = 1 << 14,   /* Work is paced (sparing.h), and older code has no SYMBOLs. */
    WATCH_EVERYTHING = WATCH_REASONS | WATCH_CODE | WATCH_DETAIL | WATCH_ITERATIONS | WATCH_GC,
};

typedef struct {
    uint32_t version;
    uint32_t watch;
} StartMessage;

typedef struct {
    uint32_t frequency; /* Samples per second of each thread's CPU time; 0 stops the timer. */
    bool stacks;
} SamplingMessage;

typedef struct __attribute__((packed)) {
    uint64_t module;
    uint32_t token;
} RejitMethod;

/* Has methods compiled afresh, through the tiers, from their next call on. */
typedef struct {
    uint32_t request;
    uint32_t count;
    const RejitMethod *methods;
} RejitMessage;

typedef struct {
    uint32_t request;
    uint32_t status; /* An HRESULT. 0 means accepted, not compiled: watch for the CODE. */
} RejitDoneMessage;

/* The first five are for the methods named, which are on trial from then on. Like a REJIT they take
 * effect at a method's next call. */
typedef enum {
    RENEW_PUT_BACK,      /* The code from before the trial. The new profile stays on trial. */
    RENEW_AS_BEFORE,     /* Optimise from the profile that it has. */
    RENEW_INSTRUMENTED,  /* Optimise, with fresh counters. */
    RENEW_AFRESH,        /* Optimise from the fresh counters, those of inlinees too. */
    RENEW_THROUGH_TIERS, /* Leave it to the runtime, from Tier0. The only way without the hook. */
    RENEW_HOLD,          /* Only extend the lease. */
    RENEW_KEEP,          /* End the trial. Finished code stays, and the rest is put back. */
    RENEW_ABANDON,       /* End the trial, and put all back. */
    /* As RENEW_AS_BEFORE, but under steering rules that are on trial too, and it is finished code.
     * With no method, the agent only says what it can steer. */
    RENEW_STEERED,
} RenewStep;

enum {
    RENEW_LEASE_MS = 3000, /* Without a request for so long, or a command, a trial is abandoned. */
    RENEW_MAX_RECEIVERS = 32,
    /* Statuses of our own. */
    RENEW_NO_HOOK = 1,
    RENEW_LAPSED = 2, /* The answer to everything, up to the request that ends the trial. */
};

typedef struct {
    uint32_t request;
    RenewStep step;
    uint32_t count;
    const RejitMethod *methods;
    uint32_t receiver_count; /* The types and methods that stale guards expect. */
    const UnalignedAddress *receivers;
    const char *rules; /* For RENEW_STEERED: see wire/steering.h. */
} RenewMessage;

/* Totals of the process, of which only differences mean anything. */
typedef struct {
    uint64_t requests, cpu_ns;
    uint64_t recompiling_ns; /* A method's callers wait while it is recompiled. */
} MeterMessage;

/* The profile of this inlinee has one of those receivers. It comes before the inliner's CODE. */
typedef struct {
    uint64_t inliner, inlinee;
} StaleInlineeMessage;

typedef struct {
    uint32_t request;
} SyncMessage;

/* Asks for the CODE of a body that predates the conversation. Only the runtime's rundown lists
 * those with their tiers, and only a client outside the process can have one. These are the
 * payloads of its two events. */
typedef struct {
    uint32_t method_size, il_map_size;
    const uint8_t *method, *il_map;
} ExistingMessage;

typedef struct {
    uint32_t type; /* A MessageType, or one that this version does not know. */
    uint64_t time_ns;
    Cursor body; /* Set by decoding. Encoding uses it for types that have no member below. */
    union {
        HelloMessage hello;
        NoteMessage note;
        ModuleMessage module;
        UnloadMessage unload;
        MethodMessage method;
        CodeMessage code;
        SymbolMessage symbol;
        IterationMessage iteration;
        SampleMessage sample;
        GcMessage gc;
        CompilationMessage compilation;
        IncidentMessage incident;
        RejitDoneMessage rejit_done;
        StartMessage start;
        SamplingMessage sampling;
        RejitMessage rejit;
        RenewMessage renew;
        MeterMessage meter;
        StaleInlineeMessage inlinee;
        SyncMessage sync;
        ExistingMessage existing;
    };
} Message;

typedef enum {
    DECODE_OK,
    DECODE_INCOMPLETE,
    DECODE_MALFORMED
} DecodeResult;

/* Appends one frame. */
void message_encode(Writer *out, const Message *message);

/* Reads one frame, and advances `in` only on DECODE_OK. Enumerations and node indices are checked
 * to be in range, and maps to be sorted. */
DecodeResult message_decode(Cursor *in, Message *message);
