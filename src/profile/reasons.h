/* What the JIT and the runtime said about a run, beyond its code. A recording has this only if its
 * agent was asked, and only for what happened while it was there. The profile owns all of it. */
#pragma once

#include "profile/profile.h"

typedef struct {
    uint64_t callee;    /* a FunctionID */
    const char *reason; /* in the JIT's words, such as "too many il bytes" */
} Refusal;

struct CodeOrigin {
    uint64_t cpu_ns;
    uint32_t flags; /* COMPILED_ */
    uint32_t refusal_count;
    const Refusal *refusals;
};

/* Why the JIT did not inline `callee` into `caller`; NULL if that was not heard. Once the JIT has
 * ruled a method out for good it only says so, and then this is the reason that it gave first. */
const char *profile_inline_refusal(const CodeVersion *caller, const CodeVersion *callee);

typedef struct {
    const char *name; /* a type, or a delegate's method; NULL if it could not be told */
    double share;
} Receiver;

/* What Dynamic PGO saw at one call or cast, when the JIT last asked. */
typedef struct {
    int32_t il_offset;
    bool of_methods;
    uint32_t count;
    const Receiver *receivers; /* the commonest first */
} Histogram;

/* The Histograms of a method in a process, or NULL. */
const GArray *profile_histograms(const Process *process, const Method *method);

/* See IncidentMessage. */
typedef struct {
    IncidentKind kind;
    const Process *process;
    uint64_t time, count, amount;
    const char *type;
    uint32_t frame_count;
    const uint64_t *frames;
} Incident;

/* The Incidents of all processes, roughly in time order. */
const GArray *profile_incidents(const Profile *profile);

/* Whether its agent was asked for any of this. */
bool profile_has_reasons(const Profile *profile);
