/* The layouts are those of perf_event_open(2), "MMAP layout", for the sample type below and with
 * sample_id_all, which ends every other record in {pid, tid, time, id}. */
#include "record/perf_ring.h"

#include <linux/perf_event.h>

#include "code/frame.h"
#include "host/order.h"
#include "record/procfs.h"

enum {
    TIME_IN_SAMPLE = 16, /* after the address, the pid and the tid */
    TIME_FROM_END = 16   /* the time and the id */
};

uint64_t perf_record_sample_type(bool stacks)
{
    uint64_t copy = FRAME_PERF_REGISTERS ? PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0;
    return PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
           PERF_SAMPLE_PERIOD | (stacks ? PERF_SAMPLE_CALLCHAIN | copy : 0);
}

ORDER_RISING(entry_compare, PerfEntry, it->time);

GArray *perf_entries_split(const uint8_t *data, size_t size)
{
    GArray *entries = g_array_new(false, false, sizeof(PerfEntry));
    Cursor in = cursor_make(data, size);
    while (cursor_remaining(&in) > 0) {
        PerfEntry entry = {.type = cursor_u32(&in)};
        entry.misc = cursor_u16(&in);
        entry.size = (uint16_t)(cursor_u16(&in) - sizeof(struct perf_event_header));
        entry.body = cursor_bytes(&in, entry.size);
        if (in.failed)
            break;
        Cursor body = cursor_make(entry.body, entry.size);
        cursor_seek(&body,
                    entry.type == PERF_RECORD_SAMPLE ? TIME_IN_SAMPLE : body.size - TIME_FROM_END);
        entry.time = cursor_u64(&body);
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, entry_compare);
    return entries;
}

/* The chain holds a part for the kernel and one for the program. Each opens with a marker and then
 * the instruction that was interrupted, where all the others are return addresses. */
static void chain_decode(Cursor *in, PerfRecord *decoded)
{
    SampleRecord *sample = &decoded->record.sample;
    bool after_marker = false, first = true;
    for (uint64_t count = cursor_u64(in); count > 0 && !in->failed; count--) {
        uint64_t address = cursor_u64(in);
        if (address >= (uint64_t)PERF_CONTEXT_MAX) {
            after_marker = true;
            continue;
        }
        if (!first && sample->frame_count < RECORD_MAX_FRAMES)
            decoded->frames[sample->frame_count++] = address + after_marker;
        if (after_marker)
            decoded->copy.chain_start = sample->frame_count;
        first = after_marker = false;
    }
}

/* A thread that is ending has no registers, and so no stack. */
static void copy_decode(Cursor *in, StackCopy *copy)
{
    if (!FRAME_PERF_REGISTERS || cursor_u64(in) == PERF_SAMPLE_REGS_ABI_NONE)
        return;
    copy->frame_pointer = cursor_u64(in);
    copy->stack_pointer = cursor_u64(in);
    uint64_t room = cursor_u64(in);
    copy->bytes = cursor_bytes(in, room);
    uint64_t filled = room ? cursor_u64(in) : 0;
    copy->size = (uint32_t)MIN(filled, room);
}

static void sample_decode(Cursor *in, bool stacks, PerfRecord *decoded)
{
    Record *record = &decoded->record;
    record->type = RECORD_SAMPLE;
    record->sample = (SampleRecord){.address = cursor_u64(in), .frames = decoded->frames};
    record->pid = cursor_u32(in);
    decoded->tid = record->sample.tid = cursor_u32(in);
    cursor_skip(in, sizeof record->time);
    decoded->id = cursor_u64(in);
    record->sample.period = cursor_u64(in);
    if (!stacks)
        return;
    decoded->copy = (StackCopy){0};
    record->sample.copy = &decoded->copy;
    chain_decode(in, decoded);
    copy_decode(in, &decoded->copy);
}

static void mmap_decode(Cursor *in, Record *record)
{
    record->type = RECORD_MAPPING;
    record->pid = cursor_u32(in);
    cursor_skip(in, sizeof(uint32_t));
    record->mapping.start = cursor_u64(in);
    record->mapping.size = cursor_u64(in);
    record->mapping.offset = cursor_u64(in);
    record->mapping.path = procfs_image_path(cursor_string(in));
}

static void comm_decode(Cursor *in, const PerfEntry *entry, Record *record)
{
    record->pid = cursor_u32(in);
    uint32_t tid = cursor_u32(in);
    if (entry->misc & PERF_RECORD_MISC_COMM_EXEC) {
        record->type = RECORD_PROCESS;
        record->process = (ProcessRecord){.name = cursor_string(in)};
    } else {
        record->type = RECORD_THREAD;
        record->thread = (ThreadRecord){tid, cursor_string(in)};
    }
}

static PerfDecoded task_decode(Cursor *in, const PerfEntry *entry, PerfRecord *decoded)
{
    Record *record = &decoded->record;
    record->type = RECORD_PROCESS;
    record->pid = cursor_u32(in);
    record->process = (ProcessRecord){.parent_pid = cursor_u32(in), .name = ""};
    decoded->tid = cursor_u32(in);
    if (entry->type == PERF_RECORD_EXIT)
        return PERF_DECODED_THREAD_EXIT;
    return record->pid != record->process.parent_pid ? PERF_DECODED_RECORD : PERF_DECODED_NOTHING;
}

PerfDecoded perf_record_decode(const PerfEntry *entry, bool stacks, PerfRecord *decoded)
{
    Cursor in = cursor_make(entry->body, entry->size);
    PerfDecoded result = PERF_DECODED_RECORD;
    decoded->record = (Record){.time = entry->time};
    switch (entry->type) {
    case PERF_RECORD_SAMPLE:
        sample_decode(&in, stacks, decoded);
        break;
    case PERF_RECORD_MMAP:
        mmap_decode(&in, &decoded->record);
        break;
    case PERF_RECORD_COMM:
        comm_decode(&in, entry, &decoded->record);
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        result = task_decode(&in, entry, decoded);
        break;
    case PERF_RECORD_LOST:
        decoded->record.type = RECORD_LOST;
        decoded->id = cursor_u64(&in);
        decoded->record.lost = cursor_u64(&in);
        break;
    case PERF_RECORD_THROTTLE:
        return PERF_DECODED_THROTTLE;
    default:
        return PERF_DECODED_NOTHING;
    }
    return in.failed ? PERF_DECODED_NOTHING : result;
}
