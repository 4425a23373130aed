/* Each record's bytes. docs/internals/recording-format.md is the specification. Decoding ignores
 * what follows the fields that it knows, so a record can grow without a new version. */
#include "profile/record.h"

#include <string.h>

#include "wire/codec.h"

enum {
    INFO_STACKS = 1 << 0,
    INFO_KERNEL = 1 << 1,
    INFO_TIMER = 1 << 2,
};

static void info_lay_out(Codec *codec, InfoRecord *info)
{
    uint8_t flags = (info->has_stacks ? INFO_STACKS : 0) | (info->has_kernel ? INFO_KERNEL : 0) |
                    (info->by_timer ? INFO_TIMER : 0);
    CODEC_FIELD(codec, info->frequency);
    CODEC_FIELD(codec, flags);
    info->has_stacks = flags & INFO_STACKS;
    info->has_kernel = flags & INFO_KERNEL;
    info->by_timer = flags & INFO_TIMER;
    codec_string(codec, &info->command);
    codec_string(codec, &info->cpu);
}

static void symbol_lay_out(Codec *codec, SymbolRecord *symbol, bool precompiled)
{
    codec_string(codec, &symbol->path);
    CODEC_FIELD(codec, symbol->offset);
    CODEC_FIELD(codec, symbol->size);
    codec_string(codec, &symbol->name);
    if (!precompiled)
        return;
    symbol->mvid = codec_items(codec, symbol->mvid, MVID_SIZE, 1);
    CODEC_FIELD(codec, symbol->rva);
    CODEC_FIELD(codec, symbol->token);
    codec_string(codec, &symbol->signature);
    codec_string(codec, &symbol->instantiation);
    if (codec_number(codec, symbol->bytes != NULL, true))
        symbol->bytes = codec_items(codec, symbol->bytes, symbol->size, 1);
}

static void sample_lay_out(Codec *codec, SampleRecord *sample)
{
    CODEC_FIELD(codec, sample->tid);
    CODEC_FIELD(codec, sample->event);
    CODEC_FIELD(codec, sample->address);
    CODEC_NUMBER(codec, sample->period, UINT64_MAX);
    CODEC_NUMBER(codec, sample->top_of_stack, UINT64_MAX);
    CODEC_ARRAY(codec, sample->frame_count, sample->frames);
    codec_require(codec, sample->frame_count <= RECORD_MAX_FRAMES);
    if (codec_has_more(codec))
        CODEC_NUMBER(codec, sample->unwound, true);
}

static void record_lay_out(Codec *codec, Record *record)
{
    uint8_t type = (uint8_t)record->type;
    CODEC_FIELD(codec, type);
    CODEC_FIELD(codec, record->pid);
    CODEC_FIELD(codec, record->time);
    switch (record->type = type) {
    case RECORD_INFO:
        info_lay_out(codec, &record->info);
        break;
    case RECORD_EVENT:
        CODEC_NUMBER(codec, record->event.nanoseconds, true);
        codec_string(codec, &record->event.name);
        break;
    case RECORD_PROCESS:
        CODEC_FIELD(codec, record->process.parent_pid);
        codec_string(codec, &record->process.name);
        break;
    case RECORD_THREAD:
        CODEC_FIELD(codec, record->thread.tid);
        codec_string(codec, &record->thread.name);
        break;
    case RECORD_MAPPING:
        CODEC_FIELD(codec, record->mapping.start);
        CODEC_FIELD(codec, record->mapping.size);
        CODEC_FIELD(codec, record->mapping.offset);
        codec_string(codec, &record->mapping.path);
        break;
    case RECORD_SYMBOL:
    case RECORD_PRECOMPILED:
        symbol_lay_out(codec, &record->symbol, type == RECORD_PRECOMPILED);
        break;
    case RECORD_SAMPLE:
        sample_lay_out(codec, &record->sample);
        break;
    case RECORD_LOST:
        CODEC_FIELD(codec, record->lost);
        break;
    case RECORD_NOTE:
        codec_string(codec, &record->note);
        break;
    case RECORD_AGENT: /* followed by a message */
    case RECORD_END:
        break;
    }
}

void record_encode(Writer *out, const Record *record)
{
    Record copy = *record;
    record_lay_out(&(Codec){.out = out}, &copy);
    if (record->type == RECORD_AGENT)
        message_encode(out, record->agent);
}

bool record_decode(Cursor *in, Record *record, Message *message)
{
    memset(record, 0, sizeof *record);
    record_lay_out(&(Codec){.in = in}, record);
    if (record->type != RECORD_AGENT)
        return !in->failed;
    record->agent = message;
    return message_decode(in, message) == DECODE_OK;
}
