/* What the agents say, as records. Where the kernel refuses to sample, the agents' timer does, and
 * /proc stands in for the kernel's reports of processes and mappings. */
#include "record/recorder_private.h"

#include "host/clock.h"
#include "record/procfs.h"

enum {
    MAPS_REST_MS = 20 /* between two readings of a process's mappings */
};

static void hello_take(Recorder *recorder, const TargetEvent *event)
{
    /* The kernel's report of this process's exec must come before its agent's first word. */
    if (recorder->sampler)
        sampler_drain(recorder->sampler, &recorder->sink);
    g_hash_table_remove(recorder->builders, GINT_TO_POINTER(event->pid));
    if (recorder->awaits_program)
        recorder_begin_at(recorder, event->time_ns);
    recorder->awaits_program = false;
    const ProcessState *known = recorder_process(recorder, event->pid);
    if (!known || known->parent || known->process.runtime_version)
        recorder_describe_process(recorder, event->pid, known ? event->time_ns : 0);
    if (!event->message.hello.attached)
        return;
    recorder_note(recorder,
                  "The process was already running. For code that it had compiled by then, the "
                  "recording cannot tell what was inlined into which instructions.");
    recorder_set_catching_up(recorder, true);
}

/* Without the kernel's reports, an address outside all known mappings calls for a fresh look.
 * They are dated back, since samples that are still on their way may have fallen in them. */
static void mappings_refresh(Recorder *recorder, const Record *record)
{
    const ProcessState *process = profile_process_at(recorder->profile, record->pid, record->time);
    const SampleRecord *sample = &record->sample;
    uint64_t offset;
    bool unmapped =
        !profile_image_at(recorder->profile, process, sample->address, record->time, &offset);
    bool caller_unmapped = false;
    for (unsigned i = 0; i < sample->frame_count && !caller_unmapped; i++)
        caller_unmapped =
            !profile_image_at(recorder->profile, process, sample->frames[i], record->time, &offset);
    /* A stack often ends in rubbish, so callers are worth a look less often. */
    uint64_t rest = (unmapped ? MAPS_REST_MS : 25 * MAPS_REST_MS) * NS_PER_MS;
    if ((!unmapped && !caller_unmapped) || record->time < recorder->maps_read_at + rest)
        return;
    recorder->maps_read_at = record->time;
    procfs_send_mappings((pid_t)record->pid, process->process.start_time,
                         &(RecordSink){recorder_take_new_mapping, recorder});
}

static void timer_sample_take(Recorder *recorder, const TargetEvent *event)
{
    const SampleMessage *from = &event->message.sample;
    StackCopy copy = {from->stack_pointer, from->frame_pointer, 0, from->stack_size, from->stack};
    Record record = {
        RECORD_SAMPLE, (uint32_t)event->pid, event->time_ns,
        .sample = {.tid = from->tid,
                   .address = from->frames[0],
                   .period = from->cpu_ns,
                   .frame_count = (uint16_t)MIN(from->frame_count - 1, RECORD_MAX_FRAMES),
                   .frames = from->frames + 1,
                   .copy = recorder->held ? &copy : NULL}};
    if (g_hash_table_add(recorder->timed_threads, GUINT_TO_POINTER(from->tid)))
        procfs_send_thread(event->pid, (pid_t)from->tid, record.time, &recorder->sink);
    mappings_refresh(recorder, &record);
    recorder_take(&record, recorder);
}

static void agent_note_take(Recorder *recorder, const NoteMessage *note)
{
    if (note->kind == NOTE_SAMPLES_LOST)
        recorder_take(&(Record){RECORD_LOST, .lost = note->count}, recorder);
    else
        recorder_note(recorder, note->text);
}

/* If the process lives on, what it compiles from here on is unknown. */
static void silence_take(Recorder *recorder, pid_t pid)
{
    Message message = {MESSAGE_NOTE, clock_now_ns(), .note = {NOTE_STOOD_DOWN, 0, ""}};
    recorder_take(&(Record){RECORD_AGENT, (uint32_t)pid, .agent = &message}, recorder);
    recorder_set_catching_up(recorder, false);
}

void recorder_listen(G_GNUC_UNUSED Target *target, const TargetEvent *event, void *data)
{
    Recorder *recorder = data;
    if (event->kind == TARGET_DISCONNECTED)
        silence_take(recorder, event->pid);
    if (event->kind == TARGET_BUILDER)
        g_hash_table_add(recorder->builders, GINT_TO_POINTER(event->pid));
    if (event->kind != TARGET_MESSAGE)
        return;
    switch (event->message.type) {
    case MESSAGE_READY:
        if (recorder->catching_up)
            recorder_begin_at(recorder, clock_now_ns());
        recorder_set_catching_up(recorder, false);
        return;
    case MESSAGE_SAMPLE:
        if (recorder->by_timer)
            timer_sample_take(recorder, event);
        return;
    case MESSAGE_NOTE:
        agent_note_take(recorder, &event->message.note);
        return;
    case MESSAGE_HELLO:
        hello_take(recorder, event);
        break;
    case MESSAGE_MODULE:
    case MESSAGE_MODULE_UNLOAD:
    case MESSAGE_METHOD:
    case MESSAGE_CODE:
    case MESSAGE_CODE_UNLOAD:
    case MESSAGE_SYMBOL:
    case MESSAGE_ITERATION:
    case MESSAGE_GC:
    case MESSAGE_COMPILATION:
    case MESSAGE_INCIDENT:
        break;
    default:
        return;
    }
    single_files_send(recorder->single_files,
                      &(Record){RECORD_AGENT, (uint32_t)event->pid, .agent = &event->message},
                      &recorder->sink);
}
