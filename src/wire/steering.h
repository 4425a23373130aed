/* What the command and the agent say to each other about steering the JIT.
 *
 * Rules are one line of text, the same in a message and in the environment. It has nothing that a
 * shell, a systemd unit or a container's env-file would need quoted:
 *
 *     1/RULE/RULE...                              the version, then a rule for each method
 *     RULE = SELECTOR,CHANGE,CHANGE...            changes as in decision/decision.h
 *     SELECTOR = method=MVID.TOKEN                a trial; both in hexadecimal
 *              | plan=FILE:KEY:RUNTIME:BUILD-ID   a plan's entry
 *
 * A method's KEY is "Type.Method@HASH": its name in plain characters, and a hash of its real name,
 * signature and IL. It outlives a rebuild that leaves the method alone, which an MVID does not.
 *
 * The agent answers with a JitReport once, and a CompilationReport for each steered compilation.
 * Decoded reports point into the bytes that they came from. */
#pragma once

#include "wire/codec.h"
#include "wire/kinds.h"
#include "wire/messages.h"

#define STEERING_VARIABLE "JITSCOPE_STEER"
#define STEERING_PLAN_VARIABLE "JITSCOPE_PLAN"
#define STEERING_VERBOSE_VARIABLE "JITSCOPE_PLAN_VERBOSE"
#define STEERING_VERSION "1"
#define STEERING_HOLD "hold="
#define STEERING_HOLD_SEPARATOR "."
/* The agent's export that examines a JIT without a runtime: see SteeringProbe. */
#define STEERING_PROBE_SYMBOL "jitscope_probe_jit"

enum {
    MESSAGE_STEERING_RULES = MESSAGE_STEERING_FIRST, /* to the agent; the body is the text */
    MESSAGE_STEERING_JIT,
    MESSAGE_STEERING_COMPILATION,
};

enum {
    STEERING_MAX_RULES = 256,
    STEERING_MAX_CHANGES = 512,
    STEERING_MAX_CHANGE_TEXT = 4096,
    STEERING_MAX_RULES_TEXT = 128000, /* Linux allows 128 KiB for one variable */
    STEERING_MAX_CSES = 256,          /* the JIT's 64, in each of a few repeated passes */
    STEERING_MAX_INLINES = 512,
    STEERING_MAX_SITES = 256, /* of calls to guard, and of branches */
    STEERING_MAX_GUARDS = 5,  /* at one call: the JIT's own limit */
    STEERING_NAME_SIZE = 160,
    STEERING_KEY_SIZE = STEERING_NAME_SIZE + 9,
};

/* FNV-1a. Start from STEERING_HASH_SEED. */
#define STEERING_HASH_SEED 0x811c9dc5u
uint32_t steering_hash(uint32_t hash, const void *bytes, size_t size);

/* The value of the digits that a text starts with, and how many there are. The C library's own
 * functions for this would raise the version of it that the agent needs. */
size_t steering_number(const char *text, unsigned base, uint32_t *value);

/* Keeps letters, digits and ".+-", and writes '_' for any other byte. A long name keeps its end. */
void steering_plain_name(const char *name, char plain[STEERING_NAME_SIZE]);
/* Whether two plain names are of one assembly: like the runtime, it ignores case and the ending. */
bool steering_same_assembly(const char *a, const char *b);
/* Whether two method keys, or names without a hash, are alike up to the '@'. */
bool steering_same_name(const char *a, const char *b);

typedef struct {
    DecisionKind kind;
    const char *subject, *value;
    uint32_t id; /* a subject of FORM_ID, as a number */
    bool held;   /* a refusal of a CSE that need not meet its candidate */
} Change;

typedef struct {
    bool from_plan;
    bool spares_copy; /* set by the agent: no copy of the JIT is loaded just to list offers */
    uint8_t mvid[MVID_SIZE]; /* these two for a trial */
    uint32_t token;
    const char *file, *key, *runtime, *build_id; /* these four for a plan */
    char *variant;                               /* the changes as they were written */
    Change *changes;
    size_t change_count;
} Rule;

bool rule_has(const Rule *rule, DecisionKind kind);

typedef struct {
    Rule *rules;
    size_t count;
    char *strings;
} RuleSet;

/* NULL on success. Otherwise says what is wrong, and leaves the set empty. */
const char *rule_set_parse(RuleSet *set, const char *text, size_t size);
void rule_set_clear(RuleSet *set);

typedef struct {
    const char *runtime_version;
    const char *build_id;
    const char *why_not[DECISION_KIND_COUNT]; /* "" where that kind works */
} JitReport;

void jit_report_lay_out(Codec *codec, JitReport *report);

/* Hooks the JIT at this path as for a trial, and writes a JitReport to the descriptor. The JIT
 * stays loaded and hooked, so call it in a process made for the purpose. */
typedef bool (*SteeringProbe)(const char *jit_path, int descriptor);

enum {
    CSE_OFFERED = 1 << 0,   /* still viable at its turn, so the JIT's heuristic was asked */
    CSE_WANTED = 1 << 1,    /* the heuristic said yes */
    CSE_HELD = 1 << 2,      /* the variant held it back */
    CSE_CHANGED = 1 << 3,   /* the variant refused or forced it */
    CSE_PERFORMED = 1 << 4, /* seen to be carried out */
};

/* A candidate that had a use before any CSE was performed. They come in the JIT's order. */
typedef struct {
    uint32_t id;
    uint32_t flags;
    int32_t il_offset; /* of the earliest statement that has it, in the steered method */
    bool in_inlinee;
    uint32_t defs, uses;
    double def_weight, use_weight; /* a block that runs once a call weighs 100 */
    uint32_t cost, size;           /* the JIT's estimates; 0 if not offered */
    const char *expression;        /* "" if it could not be read */
} CseReport;

/* A callee that the JIT asked to inline, which it may then have declined. */
typedef struct {
    uint64_t function;
    uint8_t mvid[MVID_SIZE];
    uint32_t token;
    const char *key;
    const char *name; /* readable, with its parameters */
    uint32_t il_size;
    uint32_t calls;
    bool direct; /* called by the steered method itself */
    bool aggressive;
    bool same_module;
    bool refused, forced; /* by the variant */
    bool declined;        /* at some call, for a reason that forcing overcomes */
    bool profiled;        /* it has run often enough to be counted */
} InlineReport;

/* A setting of wire/settings.h that the JIT has. */
typedef struct {
    const char *name;
    bool is_text;  /* the JIT asks for a string, not a number */
    int32_t value; /* in force in this process; for a string, whether it is set */
} KnobReport;

/* A place in the IL of the steered method, or of a method that it may inline. */
typedef struct {
    uint8_t mvid[MVID_SIZE];
    uint32_t token;
    int32_t il_offset;
    const char *name; /* of that method */
} SiteReport;

typedef struct {
    uint32_t id;
    uint32_t percent; /* of the calls that the profile saw */
    const char *name;
} ReceiverReport;

/* A virtual call, a delegate's or a cast, whose receivers the profile has counted. */
typedef struct {
    uint32_t id;
    SiteReport site;
    uint64_t calls;
    bool is_delegate;
    uint32_t guarded; /* how many of the receivers the JIT would guard for, left alone */
    uint32_t receiver_count;
    ReceiverReport receivers[STEERING_MAX_GUARDS]; /* the commonest first */
} GuardReport;

/* A branch that the JIT would make a conditional move, were it not in a loop. */
typedef struct {
    uint32_t id;
    int32_t il_offset; /* in the steered method */
    bool in_inlinee;
    bool converted;
    double weight; /* a block that runs once a call weighs 100 */
    double rarer;  /* the part of its runs that take the rarer way */
} SelectReport;

/* The method skipped the tiers, and can be compiled again; or it runs as OSR code, and can skip
 * them. */
typedef struct {
    bool is_osr;
    bool aggressive; /* marked AggressiveOptimization */
    bool tiered;     /* the runtime meant it for Tier0, and the JIT would not have that */
} RecompileReport;

void guard_report_lay_out(Codec *codec, GuardReport *guard);
void select_report_lay_out(Codec *codec, SelectReport *branch);
void recompile_report_lay_out(Codec *codec, RecompileReport *method);
void cse_report_lay_out(Codec *codec, CseReport *cse);
void inline_report_lay_out(Codec *codec, InlineReport *callee);
void knob_report_lay_out(Codec *codec, KnobReport *knob);

typedef struct {
    uint64_t function;
    uint64_t code_start;
    uint32_t code_size;
    uint32_t token;
    const char *variant;
    const char *plan_target; /* the selector's text after "plan=" */
    const char *why_not;     /* "" if the variant was applied */
    bool provisional;        /* the agent will have the method compiled again */
    uint32_t performed;      /* CSEs, those of heuristics that cannot be steered included */
    Cursor seen[DECISION_KIND_COUNT]; /* each kind's own records, one after the other */
} CompilationReport;

void compilation_report_lay_out(Codec *codec, CompilationReport *report);
