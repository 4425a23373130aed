/* Steering's part in the JIT's compileMethod. Other methods pass straight through it.
 *
 * The runtime's C++ exceptions unwind through these frames without running any of our code. So no
 * lock is held across the call, and a Compile is on the heap, where the thread's next compilation
 * finds it and cleans up. */
#include "steer/state.h"

#include "agent.h"
#include "steer/knobs.h"
#include "steer/plan.h"
#include "steer/steer.h"
#include "steer/verdict.h"

#include <stdlib.h>
#include <string.h>

enum {
    COMPILE_OK = 0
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

/* It takes the match, since compilations nest when loading a type runs managed code. */
static Compile *compile_begin(const JitMethodInfo *method, uintptr_t frame)
{
    if (!thread.expected.rule || thread.expected.function != method->function)
        return NULL;
    Compile *compile = calloc(1, sizeof *compile);
    bool *met = calloc(thread.expected.rule->change_count + 1, sizeof *met);
    if (!compile || !met) {
        free(compile);
        free(met);
        return NULL;
    }
    compile->match = thread.expected;
    compile->outer = thread.current;
    compile->frame = frame;
    compile->method = method;
    compile->met = met;
    thread.expected = (Match){0};
    return compile;
}

static void compile_free(Compile *compile)
{
    knobs_return(compile->copy);
    match_clear(&compile->match);
    for (unsigned i = 0; i < compile->candidate_count; i++)
        free((char *)compile->candidates[i].report.expression);
    for (unsigned i = 0; i < compile->callee_count; i++) {
        free((char *)compile->callees[i].key);
        free((char *)compile->callees[i].name);
    }
    free(compile->met);
    free(compile);
}

static void compile_report(Compile *compile, uintptr_t code, uint32_t code_size)
{
    WRITER_AUTO(why_not);
    WRITER_AUTO(body);
    CseReport *cses = calloc(compile->candidate_count + 1, sizeof *cses);
    if (!cses)
        return;
    for (unsigned i = 0; i < compile->candidate_count; i++)
        cses[i] = compile->candidates[i].report;
    bool applied = verdict_give(compile, &why_not);
    CompilationReport report = {
        .function = compile->match.function,
        .code_start = code,
        .code_size = code_size,
        .token = compile->match.token,
        .variant = compile->match.rule->variant,
        .plan_target = compile->match.plan_target,
        .why_not = writer_as_text(&why_not),
        .performed = compile->performed,
        .cse_count = atomic_load(&steer.cse_disproved) ? 0 : compile->candidate_count,
        .cses = cses,
        .inline_count = compile->callee_count,
        .inlines = compile->callees,
    };
    compilation_report_encode(&body, &report);
    if (!body.failed && (applied || report.why_not[0]))
        channel_send(&(Message){.type = MESSAGE_STEERING_COMPILATION,
                                .body = cursor_make(body.data, body.size)});
    free(cses);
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
    Compile *outer = thread.current, *compile = compile_begin(method, frame);
    if (compile && (compile->copy = knobs_borrow(compile))) {
        JitCompiler *other = self = knobs_compiler(compile->copy);
        compile_method = other->methods->compile_method;
    }

    thread.current = compile;
    int result = compile_method(self, runtime, method, flags, code, code_size);
    thread.current = outer;

    if (compile)
        compile_finish(compile, result == COMPILE_OK, code, code_size);
    return result;
}

bool steer_withholds_never_inline(void)
{
    return steer.replays && thread.current && thread.current->copy;
}
