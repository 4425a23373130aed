/* Bytes after the last known field of a body are ignored. */
#include "wire/messages.h"

#include "wire/codec.h"

#include <string.h>

const char *tier_name(Tier tier)
{
    static const char *const names[TIER_COUNT] = {
        [TIER_UNKNOWN] = "unknown",
        [TIER_0] = "Tier0",
        [TIER_0_INSTRUMENTED] = "Tier0-instrumented",
        [TIER_OSR] = "OSR",
        [TIER_1_INSTRUMENTED] = "Tier1-instrumented",
        [TIER_1] = "Tier1",
        [TIER_FULL_OPTS] = "FullOpts",
        [TIER_MIN_OPTS] = "MinOpts",
        [TIER_READY_TO_RUN] = "ReadyToRun",
    };
    return names[(unsigned)tier < TIER_COUNT ? tier : TIER_UNKNOWN];
}

bool tier_is_warming(Tier tier)
{
    return tier == TIER_0 || tier == TIER_0_INSTRUMENTED || tier == TIER_1_INSTRUMENTED;
}

bool tier_is_optimised(Tier tier)
{
    return tier == TIER_1 || tier == TIER_OSR || tier == TIER_FULL_OPTS;
}

static void hello_lay_out(Codec *codec, HelloMessage *hello)
{
    CODEC_FIELD(codec, hello->version);
    if (hello->version != WIRE_VERSION) {
        hello->runtime_path = hello->command_line = "";
        return;
    }
    CODEC_FIELD(codec, hello->pid);
    CODEC_NUMBER(codec, hello->attached, true);
    CODEC_FIELD(codec, hello->runtime_major);
    CODEC_FIELD(codec, hello->runtime_minor);
    CODEC_FIELD(codec, hello->runtime_patch);
    codec_string(codec, &hello->runtime_path);
    codec_string(codec, &hello->command_line);
}

static void note_lay_out(Codec *codec, NoteMessage *note)
{
    CODEC_NUMBER(codec, note->kind, NOTE_STOOD_DOWN);
    CODEC_FIELD(codec, note->count);
    codec_string(codec, &note->text);
}

static void module_lay_out(Codec *codec, ModuleMessage *module)
{
    CODEC_FIELD(codec, module->id);
    CODEC_FIELD(codec, module->base);
    CODEC_FIELD(codec, module->size);
    CODEC_FIELD(codec, module->flags);
    CODEC_FIELD(codec, module->mvid);
    codec_string(codec, &module->path);
}

static void method_lay_out(Codec *codec, MethodMessage *method)
{
    CODEC_FIELD(codec, method->id);
    CODEC_FIELD(codec, method->module);
    CODEC_FIELD(codec, method->mvid);
    CODEC_FIELD(codec, method->token);
    codec_string(codec, &method->instantiation);
    codec_string(codec, &method->name);
    codec_string(codec, &method->parameters);
}

static bool code_is_consistent(const CodeMessage *code)
{
    for (uint32_t i = 1; i < code->il_count; i++)
        if (code->il_map[i].native_offset < code->il_map[i - 1].native_offset)
            return false;
    for (uint32_t i = 0; i < code->node_count; i++)
        if (code->nodes[i].parent >= (i ? i : 1))
            return false;
    for (uint32_t i = 0; i < code->inline_count; i++)
        if (code->inline_map[i].node >= code->node_count ||
            (i > 0 && code->inline_map[i].native_offset < code->inline_map[i - 1].native_offset))
            return false;
    return (code->byte_count == 0 || code->byte_count == code->size) &&
           code->address <= UINT64_MAX - code->size;
}

static void code_lay_out(Codec *codec, CodeMessage *code)
{
    CODEC_FIELD(codec, code->method);
    CODEC_FIELD(codec, code->rejit_id);
    CODEC_FIELD(codec, code->address);
    CODEC_FIELD(codec, code->size);
    CODEC_NUMBER(codec, code->tier, TIER_COUNT - 1);
    CODEC_ARRAY(codec, code->byte_count, code->bytes);
    CODEC_ARRAY(codec, code->il_count, code->il_map);
    CODEC_ARRAY(codec, code->node_count, code->nodes);
    CODEC_ARRAY(codec, code->inline_count, code->inline_map);
    if (codec->in)
        codec_require(codec, code_is_consistent(code));
}

static void symbol_lay_out(Codec *codec, SymbolMessage *symbol)
{
    CODEC_FIELD(codec, symbol->address);
    CODEC_FIELD(codec, symbol->size);
    CODEC_NUMBER(codec, symbol->kind, SYMBOL_STUB);
    CODEC_FIELD(codec, symbol->method);
    codec_string(codec, &symbol->name);
    if (codec_has_more(codec))
        CODEC_NUMBER(codec, symbol->type_kind, TYPE_DELEGATE);
}

static void compilation_lay_out(Codec *codec, CompilationMessage *compilation)
{
    CODEC_FIELD(codec, compilation->address);
    CODEC_FIELD(codec, compilation->cpu_ns);
    CODEC_FIELD(codec, compilation->flags);
    CODEC_ARRAY(codec, compilation->refusal_count, compilation->refusals);
    CODEC_ARRAY(codec, compilation->reasons_size, compilation->reasons);
    CODEC_ARRAY(codec, compilation->receiver_count, compilation->receivers);
    uint32_t size = compilation->reasons_size;
    for (uint32_t i = 0; i < compilation->refusal_count; i++)
        codec_require(codec, compilation->refusals[i].reason < size &&
                                 compilation->reasons[size - 1] == '\0');
}

static void incident_lay_out(Codec *codec, IncidentMessage *incident)
{
    CODEC_NUMBER(codec, incident->kind, INCIDENT_KIND_COUNT - 1);
    CODEC_FIELD(codec, incident->count);
    CODEC_FIELD(codec, incident->amount);
    codec_string(codec, &incident->type);
    CODEC_ARRAY(codec, incident->frame_count, incident->frames);
    codec_require(codec, incident->frame_count <= INCIDENT_MAX_FRAMES);
}

static void iteration_lay_out(Codec *codec, IterationMessage *iteration)
{
    CODEC_NUMBER(codec, iteration->stage, ITERATION_WORKLOAD_ACTUAL);
    CODEC_NUMBER(codec, iteration->begins, true);
    CODEC_FIELD(codec, iteration->operations);
    codec_string(codec, &iteration->benchmark);
}

static void sample_lay_out(Codec *codec, SampleMessage *sample)
{
    CODEC_FIELD(codec, sample->tid);
    CODEC_FIELD(codec, sample->cpu_ns);
    CODEC_ARRAY(codec, sample->frame_count, sample->frames);
    codec_require(codec, sample->frame_count >= 1 && sample->frame_count <= SAMPLE_MAX_FRAMES);
    /* An agent stays in a process for good, so it may be one that copies no stack. */
    if (!codec_has_more(codec))
        return;
    CODEC_FIELD(codec, sample->stack_pointer);
    CODEC_FIELD(codec, sample->frame_pointer);
    CODEC_ARRAY(codec, sample->stack_size, sample->stack);
}

static void body_lay_out(Codec *codec, Message *message)
{
    switch (message->type) {
    case MESSAGE_HELLO:
        hello_lay_out(codec, &message->hello);
        break;
    case MESSAGE_NOTE:
        note_lay_out(codec, &message->note);
        break;
    case MESSAGE_MODULE:
        module_lay_out(codec, &message->module);
        break;
    case MESSAGE_MODULE_UNLOAD:
    case MESSAGE_CODE_UNLOAD:
        CODEC_FIELD(codec, message->unload.id);
        break;
    case MESSAGE_METHOD:
        method_lay_out(codec, &message->method);
        break;
    case MESSAGE_CODE:
        code_lay_out(codec, &message->code);
        break;
    case MESSAGE_SYMBOL:
        symbol_lay_out(codec, &message->symbol);
        break;
    case MESSAGE_COMPILATION:
        compilation_lay_out(codec, &message->compilation);
        break;
    case MESSAGE_INCIDENT:
        incident_lay_out(codec, &message->incident);
        break;
    case MESSAGE_ITERATION:
        iteration_lay_out(codec, &message->iteration);
        break;
    case MESSAGE_SAMPLE:
        sample_lay_out(codec, &message->sample);
        break;
    case MESSAGE_GC:
        CODEC_NUMBER(codec, message->gc.begins, true);
        CODEC_FIELD(codec, message->gc.tid);
        break;
    case MESSAGE_REJIT_DONE:
        CODEC_FIELD(codec, message->rejit_done.request);
        CODEC_FIELD(codec, message->rejit_done.status);
        break;
    case MESSAGE_START:
        CODEC_FIELD(codec, message->start.version);
        CODEC_FIELD(codec, message->start.watch);
        break;
    case MESSAGE_SAMPLING:
        CODEC_FIELD(codec, message->sampling.frequency);
        CODEC_NUMBER(codec, message->sampling.stacks, true);
        break;
    case MESSAGE_REJIT:
        CODEC_FIELD(codec, message->rejit.request);
        CODEC_ARRAY(codec, message->rejit.count, message->rejit.methods);
        break;
    case MESSAGE_RENEW:
        CODEC_FIELD(codec, message->renew.request);
        CODEC_NUMBER(codec, message->renew.step, RENEW_STEERED);
        CODEC_ARRAY(codec, message->renew.count, message->renew.methods);
        CODEC_ARRAY(codec, message->renew.receiver_count, message->renew.receivers);
        if (message->renew.step == RENEW_STEERED)
            codec_string(codec, &message->renew.rules);
        break;
    case MESSAGE_METER:
        CODEC_FIELD(codec, message->meter.requests);
        CODEC_FIELD(codec, message->meter.cpu_ns);
        CODEC_FIELD(codec, message->meter.recompiling_ns);
        break;
    case MESSAGE_STALE_INLINEE:
        CODEC_FIELD(codec, message->inlinee.inliner);
        CODEC_FIELD(codec, message->inlinee.inlinee);
        break;
    case MESSAGE_EXISTING:
        CODEC_ARRAY(codec, message->existing.method_size, message->existing.method);
        CODEC_ARRAY(codec, message->existing.il_map_size, message->existing.il_map);
        break;
    case MESSAGE_SYNC:
        CODEC_FIELD(codec, message->sync.request);
        break;
    default:
        if (codec->out)
            writer_bytes(codec->out, message->body.data, message->body.size);
    }
}

void message_encode(Writer *out, const Message *message)
{
    size_t start = out->size;
    writer_u32(out, 0);
    writer_u32(out, message->type);
    writer_u64(out, message->time_ns);
    Message copy = *message;
    body_lay_out(&(Codec){.out = out}, &copy);
    writer_patch_u32(out, start, (uint32_t)(out->size - start - MESSAGE_HEADER_SIZE));
}

DecodeResult message_decode(Cursor *in, Message *message)
{
    Cursor frame = *in;
    uint32_t size = cursor_u32(&frame);
    if (size > MESSAGE_MAX_BODY)
        return DECODE_MALFORMED;
    memset(message, 0, sizeof *message);
    message->type = cursor_u32(&frame);
    message->time_ns = cursor_u64(&frame);
    message->body = cursor_take(&frame, size);
    if (frame.failed)
        return DECODE_INCOMPLETE;
    Cursor body = message->body;
    body_lay_out(&(Codec){.in = &body}, message);
    if (body.failed)
        return DECODE_MALFORMED;
    *in = frame;
    return DECODE_OK;
}
