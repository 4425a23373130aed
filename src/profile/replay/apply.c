/* Adds the recorder's own records to a Profile. agent.c does the same for the agent's. */
#include "profile/state.h"

#include <string.h>

#define MOST_NOTES 100

/* Bounds the work that a chain of forks, or of execs under one pid, can cause for each sample. */
enum {
    MOST_ANCESTORS = 64
};

ProcessState *profile_add_process(Profile *profile, uint32_t pid, uint64_t time, const char *name)
{
    ProfileState *state = profile->state;
    ProcessState *process = g_new0(ProcessState, 1);
    process->process = (Process){.pid = pid,
                                 .name = g_string_chunk_insert_const(state->strings, name),
                                 .start_time = time,
                                 .index = profile->processes->len};
    process->previous = g_hash_table_lookup(state->processes, GUINT_TO_POINTER(pid));
    g_hash_table_insert(state->processes, GUINT_TO_POINTER(pid), process);
    g_ptr_array_add(profile->processes, process);
    return process;
}

ProcessState *profile_process_at(Profile *profile, uint32_t pid, uint64_t time)
{
    ProcessState *process = g_hash_table_lookup(profile->state->processes, GUINT_TO_POINTER(pid));
    if (!process)
        return profile_add_process(profile, pid, 0, "");
    for (int i = 0; i < MOST_ANCESTORS && process->previous && process->process.start_time > time;
         i++)
        process = process->previous;
    return process;
}

static CodeKind image_kind(const char *path)
{
    static const struct {
        const char *prefix;
        CodeKind kind;
    } libraries[] = {
        {IMAGE_KERNEL, CODE_KERNEL},      {IMAGE_GENERATED, CODE_UNKNOWN},
        {"libclrjit", CODE_JIT},          {"libclrgc", CODE_GC},
        {"libcoreclr", CODE_RUNTIME},     {"libhostfxr.", CODE_RUNTIME},
        {"libhostpolicy.", CODE_RUNTIME},
    };
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (g_str_has_prefix(file, libraries[i].prefix))
            return libraries[i].kind;
    const char *dot = strrchr(file, '.');
    bool assembly =
        dot && (!g_ascii_strncasecmp(dot, ".dll", 4) || !g_ascii_strcasecmp(dot, ".exe"));
    return assembly ? CODE_MANAGED : CODE_NATIVE;
}

Image *profile_intern_image(Profile *profile, const char *path)
{
    Image *image = g_hash_table_lookup(profile->state->images, path);
    if (image)
        return image;
    char *kept = g_string_chunk_insert(profile->state->strings, path);
    image = g_new(Image, 1);
    *image = (Image){kept, image_kind(path), range_index_new()};
    g_hash_table_insert(profile->state->images, kept, image);
    return image;
}

static bool address_is_kernel(uint64_t address)
{
    return address >> 63;
}

Image *profile_image_at(Profile *profile, const ProcessState *process, uint64_t address,
                        uint64_t time, uint64_t *offset)
{
    if (address_is_kernel(address)) {
        *offset = address;
        return profile_intern_image(profile, IMAGE_KERNEL);
    }
    for (int i = 0; process && i < MOST_ANCESTORS; i++, process = process->parent) {
        const Mapping *mapping =
            process->mappings ? range_index_find(process->mappings, address, time) : NULL;
        if (mapping) {
            *offset = address - mapping->start + mapping->offset;
            return mapping->image;
        }
        time = process->process.start_time;
    }
    return NULL;
}

static void process_apply(Profile *profile, const Record *record)
{
    uint32_t parent_pid = record->process.parent_pid;
    ProcessState *parent =
        parent_pid ? profile_process_at(profile, parent_pid, record->time) : NULL;
    const char *name = parent ? parent->process.name : record->process.name;
    profile_add_process(profile, record->pid, record->time, name)->parent = parent;
}

static void thread_apply(Profile *profile, const Record *record)
{
    const char *name = record->thread.name;
    if (!g_str_equal(name, ".NET BGC") && !g_str_equal(name, ".NET Server GC"))
        return;
    ProcessState *process = profile_process_at(profile, record->pid, record->time);
    if (!process->gc_threads)
        process->gc_threads = g_hash_table_new(NULL, NULL);
    g_hash_table_add(process->gc_threads, GUINT_TO_POINTER(record->thread.tid));
}

static void mapping_apply(Profile *profile, const Record *record)
{
    ProcessState *process = profile_process_at(profile, record->pid, record->time);
    Mapping *mapping = profile_allocate(profile, 1, sizeof *mapping);
    *mapping = (Mapping){profile_intern_image(profile, record->mapping.path), record->mapping.start,
                         record->mapping.offset};
    if (!process->mappings)
        process->mappings = range_index_new();
    range_index_add(process->mappings, mapping->start, record->mapping.size, record->time, mapping);
}

static CodeKind function_kind(const Image *image, const char *name)
{
    if (image->kind == CODE_MANAGED)
        return CODE_STUB;
    bool collector = g_str_has_prefix(name, "WKS::") || g_str_has_prefix(name, "SVR::");
    return image->kind == CODE_RUNTIME && collector ? CODE_GC : image->kind;
}

static void symbol_apply(Profile *profile, const Record *record)
{
    const SymbolRecord *from = &record->symbol;
    bool precompiled = record->type == RECORD_PRECOMPILED;
    Image *image = profile_intern_image(profile, from->path);
    Method pattern = {.kind = precompiled ? CODE_MANAGED : function_kind(image, from->name),
                      .name = from->name,
                      .signature = from->signature,
                      .instantiation = from->instantiation,
                      .module = profile_intern_module(profile, from->path, from->mvid),
                      .token = from->token};
    if (pattern.kind == CODE_STUB)
        pattern.module = NULL;
    ImageSymbol *symbol = profile_allocate(profile, 1, sizeof *symbol);
    *symbol = (ImageSymbol){profile_intern_method(profile, &pattern), from->offset, from->size,
                            from->rva, profile_keep_bytes(profile, from->bytes, from->size)};
    if (!precompiled)
        symbol->shared = profile_add_code(profile, symbol->method, from->offset, from->size, 0);
    range_index_add(image->symbols, from->offset, from->size, 0, symbol);
}

static void sample_apply(Profile *profile, const Record *record)
{
    const SampleRecord *from = &record->sample;
    if (from->event >= profile->events->len)
        return;
    ProfileEvent *event = &g_array_index(profile->events, ProfileEvent, from->event);
    event->samples++;
    event->total += from->period;
    if (profile->state->discards_samples)
        return;

    /* One frame is kept spare, for a caller that the chain of frame pointers skips. */
    if (from->top_of_stack)
        g_array_append_val(profile->frames, (Frame){0});
    WaitingSample waiting = {{.time = record->time,
                              .address = from->address,
                              .period = from->period,
                              .tid = from->tid,
                              .process = record->pid,
                              .first_frame = profile->frames->len,
                              .frame_count = from->frame_count,
                              .event = from->event,
                              .unwound = from->unwound},
                             from->top_of_stack};
    for (unsigned i = 0; i < from->frame_count; i++)
        g_array_append_val(profile->frames, (Frame){from->frames[i]});
    g_array_append_val(profile->state->waiting, waiting);
}

static void info_apply(Profile *profile, const Record *record)
{
    profile->start_time = record->time;
    profile->frequency = record->info.frequency;
    profile->has_stacks = record->info.has_stacks;
    profile->has_kernel = record->info.has_kernel;
    profile->by_timer = record->info.by_timer;
    profile->command = g_string_chunk_insert(profile->state->strings, record->info.command);
    profile->cpu = g_string_chunk_insert(profile->state->strings, record->info.cpu);
}

static void event_apply(Profile *profile, const EventRecord *from)
{
    ProfileEvent event = {g_string_chunk_insert(profile->state->strings, from->name),
                          from->nanoseconds};
    if (profile->events->len < EVENTS_MAX)
        g_array_append_val(profile->events, event);
}

void profile_apply(Profile *profile, const Record *record)
{
    switch (record->type) {
    case RECORD_INFO:
        info_apply(profile, record);
        break;
    case RECORD_EVENT:
        event_apply(profile, &record->event);
        break;
    case RECORD_PROCESS:
        process_apply(profile, record);
        break;
    case RECORD_THREAD:
        thread_apply(profile, record);
        break;
    case RECORD_MAPPING:
        mapping_apply(profile, record);
        break;
    case RECORD_SYMBOL:
    case RECORD_PRECOMPILED:
        symbol_apply(profile, record);
        break;
    case RECORD_SAMPLE:
        sample_apply(profile, record);
        break;
    case RECORD_LOST:
        profile->lost += record->lost;
        break;
    case RECORD_NOTE:
        if (profile->notes->len < MOST_NOTES)
            doubts_add(profile->notes, "recording-limited", "%s", record->note);
        break;
    case RECORD_AGENT:
        profile_apply_message(profile, record->pid, record->agent);
        break;
    case RECORD_END:
        profile->complete = true;
        break;
    }
    profile->end_time = MAX(MAX(profile->end_time, profile->start_time), record->time);
}
