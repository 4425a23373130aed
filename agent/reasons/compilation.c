/* A compilation that begins within another takes its place, and the outer one goes without. */
#include "reasons/compilation.h"

#include "agent.h"
#include "describe.h"
#include "host/clock.h"
#include "jit/hook.h"

#include <string.h>

enum {
    MAX_REFUSALS = 256, /* of one compilation */
    MAX_RECEIVERS = 1024,
    MAX_HISTOGRAM = 64,
};

typedef struct {
    FunctionId function;
    uint64_t began_ns;
    uint32_t flags;
    bool is_final; /* optimised, and not instrumented */
    Writer refusals, reasons, receivers;
} Pending;

static _Thread_local Pending pending;

static void pending_clear(void)
{
    writer_clear(&pending.refusals);
    writer_clear(&pending.reasons);
    writer_clear(&pending.receivers);
    pending = (Pending){0};
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void compilation_begin(FunctionId function)
{
    if (!(agent.watch & WATCH_REASONS))
        return;
    jit_hook_runtime();
    pending_clear();
    pending.function = function;
    pending.began_ns = thread_cpu_ns();
}

void compilation_hear_flags(FunctionId root, uint64_t jit_flags)
{
    if (root != pending.function)
        return;
    pending.flags = COMPILED_HEARD | (jit_flags & JIT_FLAG_DEBUG_CODE ? COMPILED_DEBUGGABLE : 0) |
                    (jit_flags & (JIT_FLAG_TIER_0 | JIT_FLAG_TIER_1) ? COMPILED_TIERED : 0);
    pending.is_final = !(jit_flags & (JIT_FLAG_TIER_0 | JIT_FLAG_INSTRUMENT));
}

void compilation_hear_attributes(FunctionId root, uint32_t attributes)
{
    if (root != pending.function)
        return;
    if (attributes & JIT_SWITCHED_TO_OPTIMISED) {
        pending.flags |= COMPILED_SKIPPING_TIERS;
        pending.is_final = true;
    }
    if (attributes & JIT_SWITCHED_TO_MIN_OPTS)
        pending.flags |= COMPILED_TOO_LARGE;
}

static uint32_t reason_intern(const char *reason)
{
    const char *all = (const char *)pending.reasons.data;
    size_t at = 0;
    while (at < pending.reasons.size && strcmp(all + at, reason) != 0)
        at += strlen(all + at) + 1;
    if (at == pending.reasons.size)
        writer_string(&pending.reasons, reason);
    return (uint32_t)at;
}

void compilation_hear_inline(FunctionId root, FunctionId callee, int32_t result, const char *reason)
{
    bool is_lasting = result == JIT_INLINE_NEVER;
    size_t count = pending.refusals.size / sizeof(InlineRefusal);
    if (result >= 0 || root != pending.function || !callee || !reason ||
        !(pending.is_final || is_lasting) || count == MAX_REFUSALS || pending.reasons.failed ||
        strcmp(reason, JIT_REPEATED_REASON) == 0)
        return;
    InlineRefusal refusal = {callee, reason_intern(reason), is_lasting};
    for (size_t i = 0; i < count; i++)
        if (memcmp(pending.refusals.data + i * sizeof refusal, &refusal, sizeof refusal) == 0)
            return;
    writer_bytes(&pending.refusals, &refusal, sizeof refusal);
}

/* Instrumented code may still be writing to the table, so it is read once. */
static void histogram_hear(FunctionId method, const PgoRow *row, const uint8_t *data)
{
    uintptr_t targets[MAX_HISTOGRAM];
    size_t size = row->count < MAX_HISTOGRAM ? (size_t)row->count : MAX_HISTOGRAM;
    memcpy(targets, data + row->offset, size * sizeof *targets);
    for (size_t i = 0; i < size; i++) {
        uintptr_t target = targets[i];
        ReceiverCount receiver = {method, target > PGO_LAST_UNKNOWN_HANDLE ? target : 0,
                                  row->il_offset, 0, row->kind == PGO_HISTOGRAM_METHODS};
        for (size_t j = i; target && j < size; j++) {
            if (targets[j] == target) {
                receiver.count++;
                targets[j] = 0;
            }
        }
        if (target)
            writer_bytes(&pending.receivers, &receiver, sizeof receiver);
    }
}

/* An inlinee's profile is told once, since hundreds of methods may inline it. */
void compilation_hear_profile(FunctionId root, FunctionId method, const PgoRow *rows,
                              uint32_t row_count, const uint8_t *data)
{
    if (root != pending.function || !pending.is_final ||
        pending.receivers.size > MAX_RECEIVERS * sizeof(ReceiverCount) ||
        (method != root && channel_has_told(TOLD_PROFILE, method)))
        return;
    channel_tell_once(TOLD_PROFILE, method, NULL);
    for (uint32_t i = 0; i < row_count; i++)
        if ((rows[i].kind == PGO_HISTOGRAM_TYPES || rows[i].kind == PGO_HISTOGRAM_METHODS) &&
            rows[i].count > 0)
            histogram_hear(method, &rows[i], data);
}

/* The runtime keeps what could be unloaded out of a profile, so these ids are alive. */
static void receivers_describe(const CompilationMessage *compilation)
{
    for (uint32_t i = 0; i < compilation->receiver_count; i++) {
        const ReceiverCount *receiver = &compilation->receivers[i];
        if (i == 0 || receiver[-1].method != receiver->method)
            describe_method(receiver->method);
        if (receiver->target && receiver->is_method)
            describe_method(receiver->target);
        else if (receiver->target)
            describe_type(receiver->target);
    }
}

void compilation_end(FunctionId function, uint64_t code)
{
    if (function != pending.function)
        return;
    Message message = {.type = MESSAGE_COMPILATION, .time_ns = clock_now_ns()};
    message.compilation = (CompilationMessage){
        .address = code,
        .cpu_ns = thread_cpu_ns() - pending.began_ns,
        .flags = pending.flags,
        .refusal_count = (uint32_t)(pending.refusals.size / sizeof(InlineRefusal)),
        .refusals = (const InlineRefusal *)pending.refusals.data,
        .reasons_size = (uint32_t)pending.reasons.size,
        .reasons = (const char *)pending.reasons.data,
        .receiver_count = (uint32_t)(pending.receivers.size / sizeof(ReceiverCount)),
        .receivers = (const ReceiverCount *)pending.receivers.data,
    };
    if (code && !pending.reasons.failed) {
        receivers_describe(&message.compilation);
        channel_queue(&message);
    }
    pending_clear();
}
