/* A queue in the order of arrival, which is nearly that of time. */
#include "record/held_samples.h"

struct HeldSamples {
    Profile *profile;
    Unwinder *unwinder;
    bool stacks;
    RecordSink sink;
    GQueue queue; /* HeldSample */
};

typedef struct {
    Record record;
    StackCopy copy;
} HeldSample;

static void sample_free(void *pointer)
{
    HeldSample *sample = pointer;
    g_free((void *)sample->record.sample.frames);
    g_free((void *)sample->copy.bytes);
    g_free(sample);
}

HeldSamples *held_samples_new(Profile *profile, CodeMap *map, bool stacks, RecordSink sink)
{
    HeldSamples *held = g_new(HeldSamples, 1);
    *held = (HeldSamples){profile, unwinder_new(map), stacks, sink, G_QUEUE_INIT};
    return held;
}

void held_samples_free(HeldSamples *held)
{
    if (!held)
        return;
    g_queue_clear_full(&held->queue, sample_free);
    unwinder_free(held->unwinder);
    g_free(held);
}

void held_samples_add(HeldSamples *held, const Record *record)
{
    const SampleRecord *from = &record->sample;
    HeldSample *sample = g_new(HeldSample, 1);
    *sample = (HeldSample){*record, *from->copy};
    sample->copy.bytes = g_memdup2(from->copy->bytes, from->copy->size);
    sample->record.sample.frames = g_memdup2(from->frames, from->frame_count * sizeof(uint64_t));
    sample->record.sample.copy = &sample->copy;
    g_queue_push_tail(&held->queue, sample);
}

static void sample_send(HeldSamples *held, const Record *record)
{
    const ProcessState *process = profile_process_at(held->profile, record->pid, record->time);
    uint64_t frames[RECORD_MAX_FRAMES];
    Record unwound = *record;
    SampleRecord *sample = &unwound.sample;
    sample->copy = NULL;
    sample->frames = frames;
    /* The kernel's functions have names of their own. */
    if (held->stacks || record->sample.copy->chain_start == 0)
        sample->frame_count = unwinder_walk(held->unwinder, process, record, held->stacks, frames);
    else
        sample->frame_count = 0;
    sample->unwound = true;
    record_send(&held->sink, &unwound);
}

void held_samples_release(HeldSamples *held, uint64_t time)
{
    for (HeldSample *first;
         (first = g_queue_peek_head(&held->queue)) && first->record.time < time;) {
        sample_send(held, &first->record);
        sample_free(g_queue_pop_head(&held->queue));
    }
}
