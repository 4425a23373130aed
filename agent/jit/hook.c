#include "jit/hook.h"

#include "jit/calls.h"
#include "jit/trees.h"
#include "steer/steer.h"

#include <limits.h>
#include <pthread.h>

enum {
    MAX_NESTING = 8
};

static struct {
    pthread_mutex_t lock;
    pthread_once_t found;
    JitMethods methods;
    _Atomic CompileMethod compile_method; /* the JIT's own */
} hook = {.lock = PTHREAD_MUTEX_INITIALIZER, .found = PTHREAD_ONCE_INIT};

static _Thread_local struct {
    unsigned depth;
    JitCompilation under_way[MAX_NESTING];
} thread;

JitCompilation *jit_compilation(const JitInfo *info)
{
    for (unsigned i = thread.depth; i-- > 0;)
        if (thread.under_way[i].info == info)
            return &thread.under_way[i];
    return NULL;
}

JitCompilation *jit_compilation_innermost(void)
{
    return thread.depth > 0 ? &thread.under_way[thread.depth - 1] : NULL;
}

static int on_compile(void *self, void *info, void *method, unsigned flags, uint8_t **code,
                      uint32_t *code_size)
{
    /* Stacks grow downwards: a compilation whose frame is no higher has ended by an exception. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    while (thread.depth > 0 && thread.under_way[thread.depth - 1].frame <= frame)
        thread.depth--;
    unsigned depth = thread.depth;
    if (depth < MAX_NESTING && jit_calls_intercept(info))
        thread.under_way[thread.depth++] =
            (JitCompilation){.info = info,
                             .frame = frame,
                             .function = ((const JitMethodInfo *)method)->function,
                             .wants_tree = jit_trees_are_wanted()};
    int result = steer_compile(hook.compile_method, self, info, method, flags, code, code_size);
    thread.depth = depth;
    return result;
}

/* The JIT's object is in writable data, so it can simply be given a table of ours. */
static void hook_set(const JitImage *image)
{
    JitCompiler *compiler = image->get_jit();
    if (!compiler)
        compiler = jit_image_predict_compiler(image);
    if (!compiler || !span_holds(image->relro, (uintptr_t)compiler->methods, sizeof(JitMethods)) ||
        !span_holds(image->code, (uintptr_t)compiler->methods->compile_method, 1))
        return;
    hook.methods = *compiler->methods;
    hook.compile_method = compiler->methods->compile_method;
    hook.methods.compile_method = on_compile;
    __atomic_store_n(&compiler->methods, &hook.methods, __ATOMIC_RELEASE);
}

bool jit_hook_image(const JitImage *image)
{
    pthread_mutex_lock(&hook.lock);
    if (!hook.compile_method)
        hook_set(image);
    pthread_mutex_unlock(&hook.lock);
    return hook.compile_method != NULL;
}

static void runtime_jit_hook(void)
{
    char path[PATH_MAX];
    JitImage image;
    if (jit_image_locate(path, sizeof path) && jit_image_open(&image, path))
        jit_hook_image(&image);
}

bool jit_hook_runtime(void)
{
    pthread_once(&hook.found, runtime_jit_hook);
    return hook.compile_method != NULL;
}
