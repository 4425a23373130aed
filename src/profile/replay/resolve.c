/* Decides what a sample's address was at the sample's time. The agent's word comes first, then the
 * symbols of the file that is mapped there. What has no name is charged to its file as a whole.
 *
 * Microsoft ships libcoreclr.so without symbols, so the garbage collector in it is recognised by
 * thread and time: the collector's own threads, and any thread while it runs a collection. */
#include "profile/state.h"

#include "code/frame.h"
#include "host/order.h"

typedef struct {
    Profile *profile;
    ProcessState *process;
    uint32_t tid;
    uint64_t time;
    bool above_managed; /* the frames from here outwards led to managed code, so collect nothing */
} Moment;

static const CodeVersion *placeholder(Profile *profile, const CodeVersion **kept, CodeKind kind,
                                      const char *name, const Module *module)
{
    if (!*kept) {
        Method pattern = {.kind = kind, .name = name, .module = module};
        *kept = profile_add_code(profile, profile_intern_method(profile, &pattern), 0, 0, 0);
    }
    return *kept;
}

static bool moment_is_collecting(const Moment *moment)
{
    const ProcessState *process = moment->process;
    void *tid = GUINT_TO_POINTER(moment->tid);
    if (moment->above_managed)
        return false;
    return (process->gc_threads && g_hash_table_contains(process->gc_threads, tid)) ||
           (process->agent && tid &&
            range_index_find(process->agent->collections, moment->time, 0) == tid);
}

/* While an agent reports all that the JIT compiles, any other generated code is a stub. */
static bool moment_is_watched(const Moment *moment)
{
    const ProcessState *process = moment->process;
    return process->process.runtime_version &&
           (!process->agent->silent_from || moment->time < process->agent->silent_from);
}

static const CodeVersion *anonymous_code(const Moment *moment, Image *image)
{
    Profile *profile = moment->profile;
    if (image->kind == CODE_UNKNOWN && moment_is_watched(moment))
        return placeholder(profile, &profile->state->stubs, CODE_STUB, "[runtime stubs]", NULL);
    if (image->kind == CODE_RUNTIME && moment_is_collecting(moment))
        return placeholder(profile, &profile->state->collector, CODE_GC, "[garbage collector]",
                           profile_intern_module(profile, image->path, NULL));
    if (image->anonymous)
        return image->anonymous;
    g_autofree char *file = g_path_get_basename(image->path);
    g_autofree char *name = file[0] == '[' ? g_strdup(file) : g_strdup_printf("[%s]", file);
    return placeholder(profile, &image->anonymous,
                       image->kind == CODE_MANAGED ? CODE_UNKNOWN : image->kind, name,
                       profile_intern_module(profile, image->path, NULL));
}

static const CodeVersion *precompiled_code(const Moment *moment, const ImageSymbol *symbol,
                                           uint64_t start)
{
    RangeIndex *known = process_agent_state(moment->process)->precompiled;
    CodeVersion *code = range_index_find(known, start, 0);
    if (code && code->start == start && code->method == symbol->method)
        return code;
    code = profile_add_code(moment->profile, symbol->method, start, symbol->size, 0);
    code->process = &moment->process->process;
    code->tier = TIER_READY_TO_RUN;
    code->image_base = start - symbol->rva;
    code->bytes = symbol->bytes;
    range_index_add(known, start, code->size, 0, code);
    return code;
}

static const CodeVersion *address_resolve(const Moment *moment, uint64_t address)
{
    Profile *profile = moment->profile;
    const AgentState *agent = moment->process->agent;
    const CodeVersion *code = agent ? range_index_find(agent->code, address, moment->time) : NULL;
    if (code && moment->time < code->unload_time)
        return code;
    uint64_t offset;
    Image *image = profile_image_at(profile, moment->process, address, moment->time, &offset);
    if (!image)
        return placeholder(profile, &profile->state->unknown, CODE_UNKNOWN, "[unknown]", NULL);
    const ImageSymbol *symbol = range_index_find(image->symbols, offset, 0);
    if (!symbol)
        return anonymous_code(moment, image);
    return symbol->shared ? symbol->shared
                          : precompiled_code(moment, symbol, address - (offset - symbol->offset));
}

/* A return address belongs to the call before it, which can be a method's last instruction. */
static const CodeVersion *caller_resolve(const Moment *moment, uint64_t return_address)
{
    return address_resolve(moment, return_address - 1);
}

static Moment sample_moment(Profile *profile, const Sample *sample)
{
    return (Moment){profile, profile->processes->pdata[sample->process], sample->tid, sample->time};
}

static void sample_resolve(Profile *profile, Sample *sample)
{
    Moment moment = sample_moment(profile, sample);
    sample->code = address_resolve(&moment, sample->address);
    moment.above_managed = sample->code->method->kind == CODE_MANAGED;
    for (guint depth = 0; depth < sample->frame_count; depth++) {
        Frame *frame = &g_array_index(profile->frames, Frame, sample->first_frame + depth);
        frame->code = caller_resolve(&moment, frame->address);
        moment.above_managed |= frame->code->method->kind == CODE_MANAGED;
        /* Native code may use the frame pointer for data, and the walk then goes astray. */
        if (frame->code == profile->state->unknown && !profile->state->resolved_early)
            sample->frame_count = (uint16_t)depth;
    }
    if (sample->unwound)
        profile_name_runtime(profile, sample);
    /* Without stacks, a few frames were kept to find what the runtime was asked for, and where. */
    if (sample->unwound && !profile->has_stacks && !profile->state->resolved_early) {
        sample->near_count = sample->frame_count;
        sample->frame_count = 0;
    }
}

static bool returns_through_top_of_stack(const CodeVersion *code, uint64_t address)
{
    if (!code->bytes)
        return code->method->kind == CODE_STUB;
    FrameRule rule = frame_rule((CodeBytes){code->bytes, code->size, code->start},
                                (uint32_t)(address - code->start), true);
    return rule.kind == FRAME_FROM_STACK_POINTER && rule.top == sizeof address;
}

/* Puts back the caller of a method that has no frame, in the frame that was kept spare. */
static void sample_mend_stack(Profile *profile, Sample *sample, uint64_t top_of_stack)
{
    if (!top_of_stack || !returns_through_top_of_stack(sample->code, sample->address))
        return;
    Moment moment = sample_moment(profile, sample);
    const CodeVersion *caller = caller_resolve(&moment, top_of_stack);
    if (caller->method->kind != CODE_MANAGED)
        return;
    sample->frame_count++;
    g_array_index(profile->frames, Frame, --sample->first_frame) = (Frame){top_of_stack, caller};
}

ORDER_RISING(sample_compare, Sample, it->time);

/* Samples come nearly in order, so only the stretch from the first one out of place is sorted. */
static void samples_sort_from(GArray *samples, guint first_new)
{
    uint64_t latest = 0, earliest_late = PROFILE_FOREVER;
    for (guint i = first_new ? first_new - 1 : 0; i < samples->len; i++) {
        uint64_t time = g_array_index(samples, Sample, i).time;
        if (time < latest)
            earliest_late = MIN(earliest_late, time);
        latest = MAX(latest, time);
    }
    if (earliest_late == PROFILE_FOREVER)
        return;
    guint from = first_new;
    while (from > 0 && g_array_index(samples, Sample, from - 1).time > earliest_late)
        from--;
    qsort(&g_array_index(samples, Sample, from), samples->len - from, sizeof(Sample),
          sample_compare);
}

void profile_resolve(Profile *profile, uint64_t time)
{
    ProfileState *state = profile->state;
    bool final = time == PROFILE_FOREVER;
    bool again = final && state->resolved_early;
    state->resolved_early = !final;
    for (guint i = 0; again && i < profile->samples->len; i++)
        sample_resolve(profile, &g_array_index(profile->samples, Sample, i));

    guint first_new = profile->samples->len, kept = 0;
    for (guint i = 0; i < state->waiting->len; i++) {
        WaitingSample *waiting = &g_array_index(state->waiting, WaitingSample, i);
        Sample *sample = &waiting->sample;
        if (sample->time >= time && !final) {
            g_array_index(state->waiting, WaitingSample, kept++) = *waiting;
            continue;
        }
        sample->process = profile_process_at(profile, sample->process, sample->time)->process.index;
        sample_resolve(profile, sample);
        sample_mend_stack(profile, sample, waiting->top_of_stack);
        g_array_append_val(profile->samples, *sample);
    }
    g_array_set_size(state->waiting, kept);
    if (final) {
        g_array_unref(state->waiting);
        state->waiting = g_array_new(false, false, sizeof(WaitingSample));
    }
    samples_sort_from(profile->samples, first_new);
}

void profile_forget_samples(Profile *profile)
{
    g_array_set_size(profile->samples, 0);
    g_array_set_size(profile->frames, 0);
    g_array_set_size(profile->state->waiting, 0);
}
