/* Each record's bytes. docs/recording-format.md is the specification. Decoding ignores what
 * follows the fields that it knows, so a record can grow without a new version. */
#include "profile/record.h"

enum {
    INFO_STACKS = 1 << 0,
    INFO_KERNEL = 1 << 1,
    INFO_TIMER = 1 << 2,
};

static void info_encode(Writer *out, const InfoRecord *info)
{
    writer_u32(out, info->frequency);
    writer_u8(out, (info->has_stacks ? INFO_STACKS : 0) | (info->has_kernel ? INFO_KERNEL : 0) |
                       (info->by_timer ? INFO_TIMER : 0));
    writer_string(out, info->command);
    writer_string(out, info->cpu);
}

static void info_decode(Cursor *in, InfoRecord *info)
{
    info->frequency = cursor_u32(in);
    uint8_t flags = cursor_u8(in);
    info->has_stacks = flags & INFO_STACKS;
    info->has_kernel = flags & INFO_KERNEL;
    info->by_timer = flags & INFO_TIMER;
    info->command = cursor_string(in);
    info->cpu = cursor_string(in);
}

static void mapping_encode(Writer *out, const MappingRecord *mapping)
{
    writer_u64(out, mapping->start);
    writer_u64(out, mapping->size);
    writer_u64(out, mapping->offset);
    writer_string(out, mapping->path);
}

static void mapping_decode(Cursor *in, MappingRecord *mapping)
{
    mapping->start = cursor_u64(in);
    mapping->size = cursor_u64(in);
    mapping->offset = cursor_u64(in);
    mapping->path = cursor_string(in);
}

static void symbol_encode(Writer *out, const SymbolRecord *symbol)
{
    writer_string(out, symbol->path);
    writer_u64(out, symbol->offset);
    writer_u32(out, symbol->size);
    writer_string(out, symbol->name);
}

static void symbol_decode(Cursor *in, SymbolRecord *symbol)
{
    *symbol = (SymbolRecord){.path = cursor_string(in)};
    symbol->offset = cursor_u64(in);
    symbol->size = cursor_u32(in);
    symbol->name = cursor_string(in);
}

static void precompiled_encode(Writer *out, const SymbolRecord *symbol)
{
    symbol_encode(out, symbol);
    writer_bytes(out, symbol->mvid, MVID_SIZE);
    writer_u32(out, symbol->rva);
    writer_u32(out, symbol->token);
    writer_string(out, symbol->signature);
    writer_string(out, symbol->instantiation);
    writer_u8(out, symbol->bytes != NULL);
    if (symbol->bytes)
        writer_bytes(out, symbol->bytes, symbol->size);
}

static void precompiled_decode(Cursor *in, SymbolRecord *symbol)
{
    symbol_decode(in, symbol);
    symbol->mvid = cursor_bytes(in, MVID_SIZE);
    symbol->rva = cursor_u32(in);
    symbol->token = cursor_u32(in);
    symbol->signature = cursor_string(in);
    symbol->instantiation = cursor_string(in);
    if (cursor_u8(in))
        symbol->bytes = cursor_bytes(in, symbol->size);
}

static void sample_encode(Writer *out, const SampleRecord *sample)
{
    writer_u32(out, sample->tid);
    writer_u8(out, sample->event);
    writer_u64(out, sample->address);
    writer_varint(out, sample->period);
    writer_varint(out, sample->top_of_stack);
    writer_u16(out, sample->frame_count);
    for (unsigned i = 0; i < sample->frame_count; i++)
        writer_u64(out, sample->frames[i]);
    writer_u8(out, sample->unwound);
}

static void sample_decode(Cursor *in, SampleRecord *sample)
{
    sample->tid = cursor_u32(in);
    sample->event = cursor_u8(in);
    sample->address = cursor_u64(in);
    sample->period = cursor_varint(in);
    sample->top_of_stack = cursor_varint(in);
    sample->frame_count = cursor_u16(in);
    sample->frames = cursor_array(in, sample->frame_count, sizeof(uint64_t));
    sample->unwound = cursor_remaining(in) > 0 && cursor_u8(in);
    sample->copy = NULL;
    if (sample->frame_count > RECORD_MAX_FRAMES)
        cursor_fail(in);
}

void record_encode(Writer *out, const Record *record)
{
    writer_u8(out, (uint8_t)record->type);
    writer_u32(out, record->pid);
    writer_u64(out, record->time);
    switch (record->type) {
    case RECORD_INFO:
        info_encode(out, &record->info);
        break;
    case RECORD_EVENT:
        writer_u8(out, record->event.nanoseconds);
        writer_string(out, record->event.name);
        break;
    case RECORD_PROCESS:
        writer_u32(out, record->process.parent_pid);
        writer_string(out, record->process.name);
        break;
    case RECORD_THREAD:
        writer_u32(out, record->thread.tid);
        writer_string(out, record->thread.name);
        break;
    case RECORD_MAPPING:
        mapping_encode(out, &record->mapping);
        break;
    case RECORD_SYMBOL:
        symbol_encode(out, &record->symbol);
        break;
    case RECORD_PRECOMPILED:
        precompiled_encode(out, &record->symbol);
        break;
    case RECORD_SAMPLE:
        sample_encode(out, &record->sample);
        break;
    case RECORD_LOST:
        writer_u64(out, record->lost);
        break;
    case RECORD_NOTE:
        writer_string(out, record->note);
        break;
    case RECORD_AGENT:
        message_encode(out, record->agent);
        break;
    case RECORD_END:
        break;
    }
}

bool record_decode(Cursor *in, Record *record, Message *message)
{
    record->type = cursor_u8(in);
    record->pid = cursor_u32(in);
    record->time = cursor_u64(in);
    switch (record->type) {
    case RECORD_INFO:
        info_decode(in, &record->info);
        break;
    case RECORD_EVENT:
        record->event.nanoseconds = cursor_u8(in);
        record->event.name = cursor_string(in);
        break;
    case RECORD_PROCESS:
        record->process.parent_pid = cursor_u32(in);
        record->process.name = cursor_string(in);
        break;
    case RECORD_THREAD:
        record->thread.tid = cursor_u32(in);
        record->thread.name = cursor_string(in);
        break;
    case RECORD_MAPPING:
        mapping_decode(in, &record->mapping);
        break;
    case RECORD_SYMBOL:
        symbol_decode(in, &record->symbol);
        break;
    case RECORD_PRECOMPILED:
        precompiled_decode(in, &record->symbol);
        break;
    case RECORD_SAMPLE:
        sample_decode(in, &record->sample);
        break;
    case RECORD_LOST:
        record->lost = cursor_u64(in);
        break;
    case RECORD_NOTE:
        record->note = cursor_string(in);
        break;
    case RECORD_AGENT:
        record->agent = message;
        return message_decode(in, message) == DECODE_OK;
    case RECORD_END:
        break;
    }
    return !in->failed;
}
