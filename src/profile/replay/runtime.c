/* Names the runtime's nameless code by the call that led to it. Its library has no symbols and its
 * stubs are never announced, but the agent has named what each call in managed code goes to.
 *
 * A stretch is the frames between two managed ones, or between the sample and the first. */
#include "code/frame.h"
#include "profile/state.h"

typedef struct {
    const CodeVersion **code; /* each level's: 0 is the sample's own, and 1 its caller's */
    const Frame *callers;     /* the level above that is callers[level] */
    ProcessState *process;
    guint first, end; /* `end` is the managed caller, or else past the outermost level */
    bool is_innermost;
} Stretch;

typedef struct {
    CodeRole role;
    const char *subject; /* for ROLE_RUNTIME, what the runtime is running, or for whom */
    bool is_caller;
} Errand;

static bool is_nameless(const CodeVersion *code)
{
    CodeKind kind = code->method->kind;
    return code->size == 0 && (kind == CODE_RUNTIME || kind == CODE_STUB || kind == CODE_NATIVE);
}

static const CodeVersion *errand_code(Profile *profile, const Errand *errand, const Method *was)
{
    g_autofree char *name =
        errand->role == ROLE_RUNTIME
            ? g_strdup_printf("[runtime%s %s]", errand->is_caller ? " for" : ":", errand->subject)
            : NULL;
    bool is_stub = errand->role == ROLE_WRITE_BARRIER || errand->role == ROLE_CALL_STUB ||
                   (errand->role == ROLE_DISPATCH && was->kind == CODE_STUB);
    bool in_libc = errand->role == ROLE_ZEROING || errand->role == ROLE_COPY;
    Method pattern = {.kind = is_stub   ? CODE_STUB
                              : in_libc ? CODE_NATIVE
                                        : CODE_RUNTIME,
                      .name = name ? name : code_role_label(errand->role),
                      .role = errand->role};
    if (errand->role == ROLE_DISPATCH && !is_stub)
        pattern.name = "[resolving an interface call]";
    if (errand->role == ROLE_COLLECTION)
        pattern.name = "[collector's helper]";
    const Method *method = profile_intern_method(profile, &pattern);
    return method->versions->len ? method->versions->pdata[0]
                                 : profile_add_code(profile, method, 0, 0, 0);
}

static const char *call_target_name(const Profile *profile, const Stretch *stretch)
{
    const Frame *site = &stretch->callers[stretch->end - 1];
    const CodeVersion *code = site->code;
    if (!code->bytes)
        return NULL;
    CodeBytes bytes = {code->bytes, code->size, code->start};
    uint32_t offset = (uint32_t)(site->address - code->start);
    if (frame_call_is_dispatched(bytes, offset))
        return "interface dispatch";
    uint64_t target = frame_call_target(bytes, offset);
    const AddressName *name = profile_address_name(profile, &stretch->process->process, target);
    if (name || !target)
        return name && name->kind != SYMBOL_TYPE ? name->name : NULL;
    /* The runtime's lists lack this one, whose code it picks at start-up. */
    name = profile_address_name(profile, &stretch->process->process,
                                frame_call_argument(bytes, offset));
    bool takes_string = name && name->kind == SYMBOL_TYPE && g_str_equal(name->name, "string");
    return takes_string ? "System.String.FastAllocateString" : NULL;
}

/* A method that the runtime implements has a door of its own. A door that has led to the JIT, or
 * that calls of different methods go in by, is the loader's, even while it only finds types or
 * precompiled code. */
static bool enters_loader(const Stretch *stretch, const char *method, bool compiles)
{
    static const char LOADER[] = "";
    if (stretch->end < 2 || !stretch->is_innermost)
        return compiles;
    GHashTable *doors = process_agent_state(stretch->process)->doors;
    void *door = GSIZE_TO_POINTER(stretch->callers[stretch->end - 2].address);
    const char *known = g_hash_table_lookup(doors, door);
    bool loads = compiles || known == LOADER || (known && method && !g_str_equal(known, method));
    if (loads || method)
        g_hash_table_insert(doors, door, (void *)(loads ? LOADER : method));
    return loads;
}

static Errand errand_find(const Profile *profile, const Stretch *stretch, bool compiles)
{
    const char *target = call_target_name(profile, stretch);
    const Method *caller = stretch->code[stretch->end]->method;
    const Method *entered = stretch->code[stretch->end - 1]->method;
    CodeRole asked = code_role_of_name(target);
    if (entered->kind == CODE_NATIVE) {
        /* A native library is itself, unless it is libc doing what the caller is there for. */
        CodeRole role = asked ? asked : caller->role;
        return (Errand){role == ROLE_ZEROING || role == ROLE_COPY ? role : ROLE_NONE};
    }
    if (asked != ROLE_PROFILING && asked != ROLE_STATICS &&
        enters_loader(stretch, asked ? NULL : target, compiles) &&
        (compiles || (asked != ROLE_ALLOCATION && asked != ROLE_BOXING)))
        return (Errand){ROLE_JIT};
    if (asked != ROLE_NONE)
        return (Errand){asked, target};
    /* These helpers end by jumping to the write barrier. */
    if (entered->kind == CODE_STUB)
        return (Errand){caller->role == ROLE_ARRAY_STORE ? ROLE_WRITE_BARRIER : ROLE_CALL_STUB};
    if (caller->role != ROLE_NONE && caller->role != ROLE_CALL_STUB)
        return (Errand){caller->role, caller->name, true};
    return (Errand){ROLE_RUNTIME, target ? target : caller->name, !target};
}

static void stretch_name(Profile *profile, const Stretch *stretch, bool has_caller)
{
    guint jit_at = 0;
    bool compiles = false;
    for (guint level = stretch->first; level < stretch->end; level++) {
        if (stretch->code[level]->method->kind == CODE_JIT) {
            compiles = true;
            jit_at = level;
        }
    }
    Errand errand = {compiles ? ROLE_JIT : ROLE_NONE};
    if (has_caller)
        errand = errand_find(profile, stretch, compiles);
    for (guint level = stretch->first; level < stretch->end; level++) {
        const CodeVersion **code = &stretch->code[level];
        /* The frame that a collection was entered by is whatever set it off. */
        bool sets_off = has_caller && level + 1 == stretch->end && level > stretch->first &&
                        *code == profile->state->collector && errand.role != ROLE_COLLECTION;
        const Errand *own = level < jit_at ? &(Errand){ROLE_JIT} : &errand;
        if (own->role != ROLE_NONE && (is_nameless(*code) || sets_off))
            *code = errand_code(profile, own, (*code)->method);
    }
}

void profile_name_runtime(Profile *profile, Sample *sample)
{
    if (sample->frame_count == 0)
        return;
    const CodeVersion *code[RECORD_MAX_FRAMES + 1];
    Frame *callers = &g_array_index(profile->frames, Frame, sample->first_frame);
    guint levels = MIN(sample->frame_count, RECORD_MAX_FRAMES) + 1U;
    for (guint level = 0; level < levels; level++)
        code[level] = level ? callers[level - 1].code : sample->code;

    Stretch stretch = {code, callers, profile->processes->pdata[sample->process],
                       .is_innermost = true};
    for (; stretch.end <= levels; stretch.end++) {
        CodeKind kind = stretch.end < levels ? code[stretch.end]->method->kind : CODE_MANAGED;
        if (kind != CODE_MANAGED && kind != CODE_KERNEL)
            continue;
        if (stretch.end > stretch.first)
            stretch_name(profile, &stretch, stretch.end < levels && kind == CODE_MANAGED);
        stretch.first = stretch.end + 1;
        stretch.is_innermost &= kind == CODE_KERNEL;
    }
    sample->code = code[0];
    for (guint level = 1; level < levels; level++)
        callers[level - 1].code = code[level];
}
