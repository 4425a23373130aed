/* The Profile as a container: what it owns, and how things are added to it once each. */
#include "profile/state.h"

#include <string.h>

#include "profile/reasons.h"

static guint module_hash(const void *module)
{
    return g_str_hash(((const Module *)module)->path);
}

static gboolean module_equal(const void *left, const void *right)
{
    const Module *a = left, *b = right;
    return g_str_equal(a->path, b->path) && memcmp(a->mvid, b->mvid, MVID_SIZE) == 0;
}

static guint mvid_hash(const Method *method)
{
    guint hash = 0;
    if (method->module)
        memcpy(&hash, method->module->mvid, sizeof hash);
    return hash;
}

static bool methods_share_definition(const Method *a, const Method *b)
{
    return a->token == b->token && a->module && b->module &&
           memcmp(a->module->mvid, b->module->mvid, MVID_SIZE) == 0;
}

/* Whatever has no token can only be told apart by its name. */
static guint method_hash(const void *pointer)
{
    const Method *method = pointer;
    if (!method->token)
        return g_str_hash(method->name) ^ g_str_hash(method->signature);
    return mvid_hash(method) + method->token * 31 + g_str_hash(method->instantiation);
}

static gboolean method_equal(const void *left, const void *right)
{
    const Method *a = left, *b = right;
    if (a->token || b->token)
        return methods_share_definition(a, b) && g_str_equal(a->instantiation, b->instantiation);
    return a->kind == b->kind && a->module == b->module && g_str_equal(a->name, b->name) &&
           g_str_equal(a->signature, b->signature);
}

static void process_free(void *pointer)
{
    ProcessState *process = pointer;
    range_index_free(process->mappings);
    g_clear_pointer(&process->gc_threads, g_hash_table_unref);
    agent_state_free(process->agent);
    g_free(process);
}

static void method_free(void *method)
{
    g_ptr_array_unref(((Method *)method)->versions);
    g_free(method);
}

static void image_free(void *image)
{
    range_index_free(((Image *)image)->symbols);
    g_free(image);
}

Profile *profile_new(void)
{
    ProfileState *state = g_new0(ProfileState, 1);
    state->strings = g_string_chunk_new(1 << 18);
    state->blocks = g_ptr_array_new_with_free_func(g_free);
    state->processes = g_hash_table_new(NULL, NULL);
    state->images = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, image_free);
    state->modules = g_hash_table_new(module_hash, module_equal);
    state->methods = g_hash_table_new(method_hash, method_equal);
    state->incidents = g_array_new(false, false, sizeof(Incident));
    state->waiting = g_array_new(false, false, sizeof(WaitingSample));

    Profile *profile = g_new0(Profile, 1);
    profile->command = profile->cpu = "";
    profile->events = g_array_new(false, false, sizeof(ProfileEvent));
    profile->samples = g_array_new(false, false, sizeof(Sample));
    profile->frames = g_array_new(false, false, sizeof(Frame));
    profile->iterations = g_array_new(false, false, sizeof(ProfileIteration));
    profile->processes = g_ptr_array_new_with_free_func(process_free);
    profile->modules = g_ptr_array_new_with_free_func(g_free);
    profile->methods = g_ptr_array_new_with_free_func(method_free);
    profile->code_versions = g_ptr_array_new_with_free_func(g_free);
    profile->notes = doubts_new();
    profile->state = state;
    return profile;
}

void profile_free(Profile *profile)
{
    if (!profile)
        return;
    ProfileState *state = profile->state;
    g_hash_table_unref(state->processes);
    g_hash_table_unref(state->images);
    g_hash_table_unref(state->modules);
    g_hash_table_unref(state->methods);
    g_array_unref(state->incidents);
    g_array_unref(state->waiting);
    g_ptr_array_unref(state->blocks);
    g_string_chunk_free(state->strings);
    g_free(state);

    g_array_unref(profile->events);
    g_array_unref(profile->samples);
    g_array_unref(profile->frames);
    g_array_unref(profile->iterations);
    g_ptr_array_unref(profile->processes);
    g_ptr_array_unref(profile->modules);
    g_ptr_array_unref(profile->methods);
    g_ptr_array_unref(profile->code_versions);
    doubts_free(profile->notes);
    g_free(profile);
}

void *profile_allocate(Profile *profile, size_t count, size_t size)
{
    void *block = g_malloc0_n(count, size);
    if (block)
        g_ptr_array_add(profile->state->blocks, block);
    return block;
}

const uint8_t *profile_keep_bytes(Profile *profile, const uint8_t *bytes, size_t size)
{
    if (!bytes || size == 0)
        return NULL;
    return (const uint8_t *)g_string_chunk_insert_len(profile->state->strings, (const char *)bytes,
                                                      (gssize)size);
}

const Module *profile_intern_module(Profile *profile, const char *path, const uint8_t *mvid)
{
    Module pattern = {.path = path};
    if (mvid)
        memcpy(pattern.mvid, mvid, MVID_SIZE);
    Module *module = g_hash_table_lookup(profile->state->modules, &pattern);
    if (module)
        return module;
    module = g_memdup2(&pattern, sizeof pattern);
    module->path = g_string_chunk_insert(profile->state->strings, path);
    g_hash_table_add(profile->state->modules, module);
    g_ptr_array_add(profile->modules, module);
    return module;
}

static CodeRole method_role(const Method *method)
{
    if (method->kind == CODE_GC || method->kind == CODE_JIT)
        return method->kind == CODE_GC ? ROLE_COLLECTION : ROLE_JIT;
    CodeRole role = method->kind == CODE_KERNEL ? ROLE_NONE : code_role_of_name(method->name);
    if (role == ROLE_NONE && (method->kind == CODE_RUNTIME || method->kind == CODE_STUB))
        return method->kind == CODE_STUB ? ROLE_CALL_STUB : ROLE_RUNTIME;
    return role;
}

Method *profile_intern_method(Profile *profile, const Method *pattern)
{
    ProfileState *state = profile->state;
    Method wanted = *pattern;
    wanted.signature = pattern->signature ? pattern->signature : "";
    wanted.instantiation = pattern->instantiation ? pattern->instantiation : "";
    Method *method = g_hash_table_lookup(state->methods, &wanted);
    if (method)
        return method;
    method = g_memdup2(&wanted, sizeof wanted);
    method->name = g_string_chunk_insert(state->strings, wanted.name);
    method->signature = g_string_chunk_insert_const(state->strings, wanted.signature);
    method->instantiation = g_string_chunk_insert_const(state->strings, wanted.instantiation);
    method->versions = g_ptr_array_new();
    method->index = profile->methods->len;
    method->role = wanted.role ? wanted.role : method_role(method);
    g_ptr_array_add(profile->methods, method);
    g_hash_table_add(state->methods, method);
    return method;
}

CodeVersion *profile_add_code(Profile *profile, const Method *method, uint64_t start, uint32_t size,
                              uint64_t load_time)
{
    CodeVersion *code = g_new(CodeVersion, 1);
    *code = (CodeVersion){.method = method,
                          .start = start,
                          .size = size,
                          .load_time = load_time,
                          .unload_time = PROFILE_FOREVER,
                          .index = profile->code_versions->len};
    g_ptr_array_add(profile->code_versions, code);
    guint place = method->versions->len;
    while (place > 0 && ((CodeVersion *)method->versions->pdata[place - 1])->load_time > load_time)
        place--;
    g_ptr_array_insert(method->versions, (gint)place, code);
    return code;
}

/* With its callers goes the frame before them, which a waiting sample may have kept spare. */
static void frames_move(const GArray *from, GArray *to, Sample *sample, guint spare)
{
    g_array_set_size(to, to->len + spare);
    guint first = to->len, count = sample_known_frames(sample);
    if (count)
        g_array_append_vals(to, &g_array_index(from, Frame, sample->first_frame), count);
    sample->first_frame = first;
}

void profile_trim_samples(Profile *profile, uint64_t time)
{
    g_autoptr(GArray) samples = profile->samples;
    g_autoptr(GArray) frames = profile->frames;
    guint first = profile_first_sample_at(profile, time);
    profile->samples = g_array_sized_new(false, false, sizeof(Sample), samples->len - first);
    profile->frames = g_array_new(false, true, sizeof(Frame));
    for (guint i = first; i < samples->len; i++) {
        Sample sample = g_array_index(samples, Sample, i);
        frames_move(frames, profile->frames, &sample, 0);
        g_array_append_val(profile->samples, sample);
    }
    for (guint i = 0; i < profile->state->waiting->len; i++) {
        WaitingSample *waiting = &g_array_index(profile->state->waiting, WaitingSample, i);
        frames_move(frames, profile->frames, &waiting->sample, waiting->top_of_stack != 0);
    }
}
