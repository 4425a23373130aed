/* The list is ecalllist.h in dotnet/runtime: for each class, an array of methods. Both lie among
 * the data that is read-only after loading, and are known by their shape. */
#include "internal_calls.h"

#include "agent.h"
#include "jit/image.h"

typedef struct {
    uintptr_t flags, code;
    const char *name;
} InternalCall;

typedef struct {
    const char *name, *space;
    const InternalCall *calls;
} InternalClass;

/* The top byte of the flags numbers the few whose code is chosen at start-up. */
#define FLAGS_OF_FIXED_CODE 0xff000000U
#define FLAGS_THAT_VARY 0x7U

static JitImage runtime;

static void runtime_find(void)
{
    jit_image_describe(&runtime, (uintptr_t)agent.info->slots);
}

static bool is_text(const char *text)
{
    return span_holds(runtime.constants, (uintptr_t)text, 1);
}

static const InternalCall *call_find(uintptr_t address)
{
    const InternalCall *found = NULL;
    for (uintptr_t at = runtime.relro.start; span_holds(runtime.relro, at, sizeof *found);
         at += sizeof at) {
        const InternalCall *call = (const InternalCall *)at;
        if (call->code != address ||
            ((uint32_t)call->flags & ~FLAGS_THAT_VARY) != FLAGS_OF_FIXED_CODE ||
            !is_text(call->name))
            continue;
        if (found)
            return NULL;
        found = call;
    }
    return found;
}

/* The one whose array begins last before the call. */
static const InternalClass *class_find(const InternalCall *call)
{
    const InternalClass *found = NULL;
    for (uintptr_t at = runtime.relro.start; span_holds(runtime.relro, at, sizeof *found);
         at += sizeof at) {
        const InternalClass *class = (const InternalClass *)at;
        uintptr_t calls = (uintptr_t) class->calls;
        if (calls >= (found ? (uintptr_t)found->calls : runtime.relro.start) &&
            calls <= (uintptr_t)call && is_text(class->name) && is_text(class->space))
            found = class;
    }
    return found;
}

bool internal_call_name(Writer *name, uintptr_t address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, runtime_find);
    const InternalCall *call = span_holds(runtime.code, address, 1) ? call_find(address) : NULL;
    const InternalClass *class = call ? class_find(call) : NULL;
    if (!class)
        return false;
    const char *const parts[] = {class->space, ".", class->name, ".", call->name};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        writer_text(name, parts[i]);
    return true;
}
