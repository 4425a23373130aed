/* Two streams meet here: the kernel's (samples, mappings, execs) and the agents' (code, names).
 * Each item becomes a Record, which goes to the file and to the profile. */
#include "record/recorder.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "host/clock.h"
#include "host/error.h"
#include "record/procfs.h"
#include "record/recorder_private.h"
#include "target/process.h"

enum {
    RESOLVE_LAG_MS = 50, /* several of the agent's batches */
    STACK_BYTES = 8192,
    CALL_SITE_BYTES = 512,
    UNREAD_MAPS_SECONDS = 20,
};

/* With `file_only` the profile needs no more than it takes to name native code and to sum up. */
static bool record_is_kept(const Recorder *recorder, const Record *record)
{
    return !recorder->file_only || record->type != RECORD_AGENT ||
           record->agent->type == MESSAGE_HELLO;
}

/* What a builder starts is one too, until an agent speaks from it. */
static bool record_is_of_a_build(Recorder *recorder, const Record *record)
{
    gpointer pid = GUINT_TO_POINTER(record->pid);
    if (record->type == RECORD_PROCESS && record->process.parent_pid) {
        if (g_hash_table_contains(recorder->builders, GUINT_TO_POINTER(record->process.parent_pid)))
            g_hash_table_add(recorder->builders, pid);
        else
            g_hash_table_remove(recorder->builders, pid);
    }
    return record->type == RECORD_SAMPLE && g_hash_table_contains(recorder->builders, pid);
}

void recorder_take(const Record *record, void *context)
{
    Recorder *recorder = context;
    if (record_is_of_a_build(recorder, record))
        return;
    if (record->type == RECORD_SAMPLE && record->time < recorder->kept_from)
        return;
    if (record->type == RECORD_SAMPLE && record->sample.copy) {
        held_samples_add(recorder->held, record);
        return;
    }
    if (recorder->code_map)
        code_map_take(recorder->code_map, record);
    if (record->type == RECORD_SAMPLE)
        symbolizer_visit(recorder->symbolizer, record);
    if (recorder->file)
        recording_file_add(recorder->file, record);
    if (record_is_kept(recorder, record))
        profile_apply(recorder->profile, record);
}

void recorder_note(Recorder *recorder, const char *text)
{
    recorder_take(&(Record){RECORD_NOTE, .note = text}, recorder);
}

/* /proc lists all mappings each time that it is asked. */
void recorder_take_new_mapping(const Record *record, void *context)
{
    Recorder *recorder = context;
    const MappingRecord *mapping = &record->mapping;
    const ProcessState *process =
        profile_process_at(recorder->profile, record->pid, PROFILE_FOREVER);
    uint64_t offset;
    const Image *image = profile_image_at(
        recorder->profile, process, mapping->start + mapping->size - 1, PROFILE_FOREVER, &offset);
    if (!image || !g_str_equal(image->path, mapping->path))
        recorder_take(record, recorder);
}

static bool events_try(Recorder *recorder, const char *list, int *refusal, GError **error)
{
    g_clear_pointer(&recorder->events, g_array_unref);
    *refusal = 0;
    uint32_t most_stack = recorder->stacks ? STACK_BYTES : recorder->held ? CALL_SITE_BYTES : 0;
    recorder->events = events_parse(list, error);
    if (recorder->events)
        recorder->sampler =
            sampler_new(recorder->events, recorder->frequency, most_stack, refusal, error);
    return recorder->sampler != NULL;
}

static bool sampling_choose(Recorder *recorder, const char *list, GError **error)
{
    int refusal;
    if (!list && !events_cores_differ(PMU_FOLDER) && events_try(recorder, "cycles", &refusal, NULL))
        return true;
    g_autoptr(GError) failure = NULL;
    if (events_try(recorder, list ? list : "cpu-clock", &refusal, &failure))
        return true;
    if (!refusal || recorder->events->len > 1 ||
        !event_is_clock(&g_array_index(recorder->events, EventSpec, 0))) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    recorder->by_timer = true;
    g_autofree char *why = events_describe_refusal(refusal);
    g_ptr_array_add(recorder->opening_notes,
                    g_strdup_printf("The agent's CPU timer took the samples, because %s. The timer "
                                    "sees .NET processes only, fires once a kernel tick at most, "
                                    "and charges kernel time to the code that caused it.",
                                    why));
    return true;
}

Recorder *recorder_new(const RecorderOptions *options, GError **error)
{
    g_autoptr(Recorder) recorder = g_new0(Recorder, 1);
    recorder->frequency = options->frequency ? options->frequency : RECORDER_DEFAULT_FREQUENCY;
    recorder->stacks = options->stacks;
    recorder->file_only = options->file_only;
    recorder->command = g_strdup(options->command ? options->command : "");
    recorder->idle_fd = eventfd(0, EFD_CLOEXEC);
    recorder->sink = (RecordSink){recorder_take, recorder};
    recorder->opening_notes = g_ptr_array_new_with_free_func(g_free);
    recorder->timed_threads = g_hash_table_new(NULL, NULL);
    recorder->builders = g_hash_table_new(NULL, NULL);
    recorder->profile = profile_new();
    recorder->profile->state->discards_samples = options->file_only;
    recorder->single_files = single_files_new();
    recorder->symbolizer = symbolizer_new(recorder->profile, recorder->sink);
    /* Even without stacks, a recording names the runtime's code by the call that led to it. */
    if (options->stacks || options->path) {
        recorder->code_map = code_map_new(recorder->symbolizer);
        recorder->held = held_samples_new(recorder->profile, recorder->code_map, options->stacks,
                                          recorder->sink);
    }
    if (!options->no_sampling && !sampling_choose(recorder, options->events, error))
        return NULL;
    if (recorder->sampler && options->may_burst)
        sampler_allow_bursts(recorder->sampler);
    if (recorder->sampler && !sampler_sees_kernel(recorder->sampler))
        g_ptr_array_add(recorder->opening_notes,
                        g_strdup("Time in the kernel is not included. Seeing it takes an event "
                                 "without :u, and kernel.perf_event_paranoid=1 or CAP_PERFMON."));
    if (options->path && !(recorder->file = recording_file_create(options->path, error)))
        return NULL;
    return g_steal_pointer(&recorder);
}

ProcessState *recorder_process(const Recorder *recorder, pid_t pid)
{
    return g_hash_table_lookup(recorder->profile->state->processes, GINT_TO_POINTER(pid));
}

void recorder_describe_process(Recorder *recorder, pid_t pid, uint64_t time)
{
    procfs_send_process(pid, time, &recorder->sink);
    procfs_send_mappings(pid, time, &recorder->sink);
}

/* A counter that is off reports no mappings either. Reading them takes a millisecond, so those of
 * a lone process are trusted for a while if their total size stays. */
static void family_catch_up(Recorder *recorder)
{
    g_autoptr(GArray) family = procfs_family(target_pid(recorder->target));
    gint64 mapped_kb = process_status_number(target_pid(recorder->target), "VmLib");
    if (family->len == 1 && mapped_kb == recorder->mapped_kb &&
        clock_now_ns() < recorder->caught_up_at + UNREAD_MAPS_SECONDS * NS_PER_SECOND)
        return;
    recorder->mapped_kb = mapped_kb;
    recorder->caught_up_at = clock_now_ns();
    for (guint i = 0; i < family->len; i++)
        procfs_send_mappings(g_array_index(family, pid_t, i), recorder->paused_at,
                             &(RecordSink){recorder_take_new_mapping, recorder});
}

/* What a process does to describe its code to us is no part of its profile. */
static void sampling_update(Recorder *recorder)
{
    bool on = recorder->wanted && !recorder->catching_up;
    if (!recorder->target || on == recorder->sampling)
        return;
    recorder->sampling = on;
    if (recorder->by_timer)
        target_sample(recorder->target, on ? recorder->frequency : 0, recorder->held != NULL);
    if (!recorder->sampler)
        return;
    sampler_enable(recorder->sampler, on);
    if (on)
        family_catch_up(recorder);
    else
        recorder->paused_at = clock_now_ns();
}

void recorder_set_catching_up(Recorder *recorder, bool catching_up)
{
    recorder->catching_up = catching_up;
    sampling_update(recorder);
}

void recorder_begin_at(Recorder *recorder, uint64_t time)
{
    g_autofree char *cpu = procfs_cpu_model();
    Record info = {RECORD_INFO, .time = time,
                   .info = {recorder->frequency, recorder->stacks,
                            recorder->sampler && sampler_sees_kernel(recorder->sampler),
                            recorder->by_timer, recorder->command, cpu}};
    recorder_take(&info, recorder);
}

static void opening_send(Recorder *recorder)
{
    recorder_begin_at(recorder, clock_now_ns());
    for (guint i = 0; recorder->events && i < recorder->events->len; i++) {
        const EventSpec *event = &g_array_index(recorder->events, EventSpec, i);
        recorder_take(&(Record){RECORD_EVENT, .event = {event_is_clock(event), event->name}},
                      recorder);
    }
    for (guint i = 0; i < recorder->opening_notes->len; i++)
        recorder_note(recorder, recorder->opening_notes->pdata[i]);
}

/* A process is described after its counters are open, so that no mapping falls in between. */
static bool family_add(Recorder *recorder, pid_t pid, GError **error)
{
    g_autoptr(GArray) family = procfs_family(pid);
    for (guint i = 0; i < family->len; i++) {
        pid_t member = g_array_index(family, pid_t, i);
        /* A child may be another user's, and so not ours to sample. */
        if (sampler_add_process(recorder->sampler, member, i == 0 ? error : NULL))
            recorder_describe_process(recorder, member, 0);
        else if (i == 0)
            return false;
    }
    return true;
}

bool recorder_start(Recorder *recorder, Target *target, GError **error)
{
    opening_send(recorder);
    if (recorder->sampler && target_pid(target) && !family_add(recorder, target_pid(target), error))
        return false;
    recorder->awaits_program = target_is_building(target);
    if (recorder->awaits_program)
        g_hash_table_add(recorder->builders, GINT_TO_POINTER(target_pid(target)));
    recorder->target = target;
    recorder->wanted = recorder->sampling = true;
    target_add_watch(target, WATCH_CODE);
    target_subscribe(target, recorder_listen, recorder);
    if (recorder->by_timer)
        target_sample(target, recorder->frequency, recorder->held != NULL);
    return true;
}

/* A process that an agent spoke from is already described. */
static void recorder_take_late(const Record *record, void *context)
{
    const ProcessState *known = recorder_process(context, (pid_t)record->pid);
    if (record->type != RECORD_PROCESS || !known || !known->process.runtime_version)
        recorder_take(record, context);
}

RecordSink recorder_sink(Recorder *recorder)
{
    return (RecordSink){recorder_take_late, recorder};
}

int recorder_fd(const Recorder *recorder)
{
    return recorder->sampler ? sampler_fd(recorder->sampler) : recorder->idle_fd;
}

static void samples_release(Recorder *recorder, uint64_t time)
{
    if (recorder->held)
        held_samples_release(recorder->held, time);
}

static void bursts_consider(Recorder *recorder)
{
    uint64_t now = clock_now_ns();
    if (!recorder->target ||
        !sampler_begin_bursts(recorder->sampler, target_pid(recorder->target), &recorder->sink))
        return;
    recorder->paused_at = now;
    recorder->caught_up_at = 0;
    family_catch_up(recorder);
    recorder_note(recorder, "The program switches threads often, so it was sampled in brief bursts "
                            "to keep the cost down. -e cpu-clock samples without a break.");
}

/* The target was stepped since the last call, so the code of the samples before that is known. */
bool recorder_step(Recorder *recorder, GError **error)
{
    /* Unwinding may open a library, for longer than a burst takes to fill the rings. */
    if (!recorder->sampler || !sampler_is_in_burst(recorder->sampler))
        samples_release(recorder, recorder->drained_at);
    recorder->drained_at = clock_now_ns();
    if (recorder->sampler) {
        sampler_drain(recorder->sampler, &recorder->sink);
        bursts_consider(recorder);
    }
    return !recorder->file || recording_file_flush(recorder->file, error);
}

void recorder_set_sampling(Recorder *recorder, bool on)
{
    if (!on && recorder->wanted)
        recorder->ended_at = clock_now_ns();
    recorder->wanted = on;
    sampling_update(recorder);
}

bool recorder_is_catching_up(const Recorder *recorder)
{
    return recorder->catching_up;
}

static const Profile *profile_until(Recorder *recorder, uint64_t settled)
{
    if (recorder->sampler)
        sampler_drain(recorder->sampler, &recorder->sink);
    samples_release(recorder, settled);
    profile_resolve(recorder->profile, settled);
    return recorder->profile;
}

const Profile *recorder_profile(Recorder *recorder)
{
    return profile_until(recorder, clock_now_ns() - RESOLVE_LAG_MS * NS_PER_MS);
}

const Profile *recorder_profile_now(Recorder *recorder)
{
    return profile_until(recorder, clock_now_ns());
}

void recorder_forget_samples(Recorder *recorder, bool keep_next)
{
    recorder->kept_from = PROFILE_FOREVER;
    samples_release(recorder, PROFILE_FOREVER);
    profile_forget_samples(recorder->profile);
    if (keep_next)
        recorder->kept_from = clock_now_ns();
}

void recorder_trim_samples(Recorder *recorder, uint64_t time)
{
    profile_trim_samples(recorder->profile, time);
}

static void target_leave(Recorder *recorder)
{
    if (!recorder->target)
        return;
    recorder_set_sampling(recorder, false);
    target_unsubscribe(recorder->target, recorder_listen, recorder);
    recorder->target = NULL;
}

void recorder_mark_failed(Recorder *recorder, const char *how)
{
    recording_file_mark_failed(recorder->file, how);
}

const char *recorder_path(const Recorder *recorder)
{
    return recording_file_path(recorder->file);
}

Profile *recorder_finish(Recorder *recorder, GError **error)
{
    target_leave(recorder);
    if (recorder->sampler) {
        sampler_finish(recorder->sampler, &recorder->sink);
        if (sampler_was_throttled(recorder->sampler))
            recorder_note(recorder,
                          "The kernel held the sampling rate down at times; try a lower -F.");
    }
    samples_release(recorder, PROFILE_FOREVER);
    if (recorder->file)
        symbolizer_name_kernel(recorder->symbolizer);
    recorder_take(&(Record){RECORD_END, .time = recorder->ended_at}, recorder);
    if (recorder->file && !recording_file_finish(recorder->file, error))
        return NULL;
    profile_resolve(recorder->profile, PROFILE_FOREVER);
    return g_steal_pointer(&recorder->profile);
}

void recorder_free(Recorder *recorder)
{
    if (!recorder)
        return;
    target_leave(recorder);
    sampler_free(recorder->sampler);
    held_samples_free(recorder->held);
    code_map_free(recorder->code_map);
    single_files_free(recorder->single_files);
    symbolizer_free(recorder->symbolizer);
    recording_file_free(recorder->file);
    profile_free(recorder->profile);
    g_clear_pointer(&recorder->events, g_array_unref);
    g_ptr_array_unref(recorder->opening_notes);
    g_hash_table_unref(recorder->timed_threads);
    g_hash_table_unref(recorder->builders);
    if (recorder->idle_fd >= 0)
        close(recorder->idle_fd);
    g_free(recorder->command);
    g_free(recorder);
}
