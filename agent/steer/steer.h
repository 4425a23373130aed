/* Steering: the part of the agent that changes what the JIT does. The core calls these and knows
 * nothing else of it. Until there are rules, each returns at once.
 *
 * Rules come from the environment (a launched trial, or a plan) or from the command (a live swap).
 * A plan needs no channel: the agent must stay loaded for steer_is_requested alone. */
#pragma once

#include "jit/image.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the environment holds rules or a plan, and so JIT callbacks are needed from the start. */
bool steer_is_requested(void);

/* Once, from Initialize, when the profiler interface is at hand and before any method compiles. */
void steer_start(void);

/* From both JITCompilationStarted and ReJITCompilationStarted. A trial in a process at work never
 * steers the first, since that is the code which comes back afterwards. */
void steer_compilation_started(uintptr_t function, bool is_rejit);

/* From the callbacks for the end of any compilation. */
void steer_compilation_finished(uintptr_t function);

/* From the JIT's hook: has `compile_method` compile, or a copy of the JIT with other settings. */
int steer_compile(CompileMethod compile_method, void *self, void *runtime, void *method,
                  unsigned flags, uint8_t **code, uint32_t *code_size);

/* Whether this process is a trial that replays a recorded profile. */
bool steer_replays(void);

/* From the JIT's setMethodAttribs. */
void steer_hear_attributes(void *runtime, uint32_t attributes);

/* From JITInlining: whether the JIT may inline the callee. */
bool steer_allows_inline(uintptr_t caller, uintptr_t callee);

/* From the worker, for a process that is already at work. Hooks the JIT and tells the command what
 * works, so that none of the program's threads has to. */
void steer_prepare(void);
/* Lays rules over those in force, until the trial ends. False if they do not parse. */
bool steer_try(const char *text);
/* Ends the trial: its rules stay for good, or go. */
void steer_settle(bool keep);

/* At the end of a conversation, after its trial's. */
void steer_rest(void);

/* From the worker, in order with ReJIT requests: the payload of the command's steering message. */
void steer_receive(const uint8_t *payload, size_t size);
