/* Steering's part in the JIT's compileMethod. Other methods pass straight through it.
 *
 * The runtime's C++ exceptions unwind through these frames without running any of our code. So no
 * lock is held across the call, and a Compile is on the heap, where the thread's next compilation
 * finds it and cleans up. */
#include "steer/state.h"

#include "agent.h"
#include "jit/calls.h"
#include "jit/hook.h"
#include "steer/copies.h"
#include "steer/plan.h"
#include "steer/steer.h"
#include "steer/verdict.h"

#include <stdlib.h>
#include <string.h>

enum {
    COMPILE_OK = 0,
    UNOPTIMISED = JIT_FLAG_TIER_0 | JIT_FLAG_MIN_OPTS | JIT_FLAG_DEBUG_CODE
};

typedef struct {
    Match expected; /* It outlasts compileMethod, which the runtime may call again. */
    Compile *current;
} SteerThread;

static _Thread_local SteerThread thread;

Compile *compile_current(void)
{
    return thread.current;
}

Compile *compile_asking(const JitInfo *runtime)
{
    return thread.current && thread.current->runtime == runtime ? thread.current : NULL;
}

void compile_expect(Match match)
{
    match_clear(&thread.expected);
    thread.expected = match;
}

void steer_compilation_finished(uintptr_t function)
{
    if (thread.expected.function == function)
        match_clear(&thread.expected);
}

static void compile_free(Compile *compile)
{
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        if (compile->states[kind] && KIND_HOOKS[kind]->end)
            KIND_HOOKS[kind]->end(compile);
        free(compile->states[kind]);
    }
    copy_end(compile);
    match_clear(&compile->match);
    free(compile->met);
    free(compile);
}

/* It takes the match, since compilations nest when loading a type runs managed code. */
static Compile *compile_begin(JitInfo *runtime, const JitMethodInfo *method, uintptr_t frame)
{
    if (!thread.expected.rule || thread.expected.function != method->function)
        return NULL;
    Compile *compile = calloc(1, sizeof *compile);
    if (!compile)
        return NULL;
    bool whole = (compile->met = calloc(thread.expected.rule->change_count + 1, sizeof(bool)));
    for (DecisionKind kind = 0; whole && kind < DECISION_KIND_COUNT; kind++)
        whole = (compile->states[kind] = calloc(1, KIND_HOOKS[kind]->state_size + 1));
    if (!whole) {
        compile_free(compile);
        return NULL;
    }
    compile->match = thread.expected;
    compile->outer = thread.current;
    compile->frame = frame;
    compile->method = method;
    compile->runtime = jit_compilation(runtime) ? runtime : NULL;
    uint64_t flags = compile->runtime ? jit_calls_flags(runtime) : 0;
    compile->optimised = !(flags & UNOPTIMISED);
    /* .NET 8 calls code Tier1 that AggressiveOptimization asks for. */
    compile->skipped_tiers =
        compile->runtime && compile->optimised &&
        (!(flags & JIT_FLAG_TIER_1) ||
         jit_calls_attributes(runtime, method->function) & JIT_METHOD_AGGRESSIVE_OPTIMISATION);
    compile->was_for_tier_0 = flags & JIT_FLAG_TIER_0;
    thread.expected = (Match){0};
    copy_begin(compile);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        if (KIND_HOOKS[kind]->begin)
            KIND_HOOKS[kind]->begin(compile);
    return compile;
}

static void compile_report(Compile *compile, uintptr_t code, uint32_t code_size)
{
    WRITER_AUTO(why_not);
    WRITER_AUTO(body);
    bool lasting, applied = verdict_give(compile, &why_not, &lasting);
    CompilationReport report = {
        .function = compile->match.function,
        .code_start = code,
        .code_size = code_size,
        .token = compile->match.token,
        .variant = compile->match.rule->variant,
        .plan_target = compile->match.plan_target,
        .why_not = writer_as_text(&why_not),
        .provisional = compile->provisional,
        .performed = compile->performed,
    };
    Writer seen[DECISION_KIND_COUNT] = {0};
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        KIND_HOOKS[kind]->report(compile, &seen[kind]);
        report.seen[kind] = cursor_make(seen[kind].data, seen[kind].size);
        body.failed |= seen[kind].failed;
    }
    compilation_report_lay_out(&(Codec){.out = &body}, &report);
    if (!body.failed && (applied || report.why_not[0]))
        channel_send(&(Message){.type = MESSAGE_STEERING_COMPILATION,
                                .body = cursor_make(body.data, body.size)});
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        writer_clear(&seen[kind]);
}

/* Stacks grow downwards, so a compilation that is still under way has a higher frame than ours. */
static void compile_sweep(uintptr_t frame)
{
    while (thread.current && thread.current->frame <= frame) {
        Compile *abandoned = thread.current;
        thread.current = abandoned->outer;
        compile_free(abandoned);
    }
}

static void compile_finish(Compile *compile, bool succeeded, uint8_t **code, uint32_t *code_size)
{
    for (DecisionKind kind = 0; succeeded && kind < DECISION_KIND_COUNT; kind++)
        if (KIND_HOOKS[kind]->finish)
            KIND_HOOKS[kind]->finish(compile);
    if (succeeded && compile->match.rule->from_plan)
        plan_review(compile, *code_size);
    else if (succeeded)
        compile_report(compile, (uintptr_t)*code, *code_size);
    compile_expect(compile->match);
    compile->match = (Match){0};
    compile_free(compile);
}

int steer_compile(CompileMethod compile_method, void *self, void *runtime, void *method,
                  unsigned flags, uint8_t **code, uint32_t *code_size)
{
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    compile_sweep(frame);
    Compile *outer = thread.current, *compile = compile_begin(runtime, method, frame);
    if (compile && compile->copy) {
        JitCompiler *compiler = self = copy_image(compile->copy)->get_jit();
        compile_method = compiler->methods->compile_method;
    }

    thread.current = compile;
    int result = compile_method(self, runtime, method, flags, code, code_size);
    thread.current = outer;

    if (compile)
        compile_finish(compile, result == COMPILE_OK, code, code_size);
    return result;
}

void steer_hear_attributes(void *runtime, uint32_t attributes)
{
    Compile *compile = compile_asking(runtime);
    if (compile && attributes & (JIT_SWITCHED_TO_OPTIMISED | JIT_SWITCHED_TO_MIN_OPTS))
        compile->optimised = compile->skipped_tiers = !(attributes & JIT_SWITCHED_TO_MIN_OPTS);
}
