/* The bodies of the agent's steering messages: the fields in the order of their structs. */
#include "wire/steering.h"

#include <math.h>
#include <stdlib.h>

void jit_report_encode(Writer *out, const JitReport *report)
{
    writer_string(out, report->runtime_version);
    writer_string(out, report->build_id);
    writer_string(out, report->why_no_cse);
    writer_string(out, report->why_no_inline);
    writer_string(out, report->why_no_knob);
    writer_u32(out, report->knob_count);
    for (uint32_t i = 0; i < report->knob_count; i++) {
        writer_string(out, report->knobs[i].name);
        writer_u8(out, report->knobs[i].is_text);
        writer_i32(out, report->knobs[i].value);
    }
}

static uint32_t count_decode(Cursor *in, uint32_t most)
{
    uint32_t count = cursor_u32(in);
    if (count > most)
        cursor_fail(in);
    return in->failed ? 0 : count;
}

bool jit_report_decode(Cursor in, JitReport *report)
{
    report->runtime_version = cursor_string(&in);
    report->build_id = cursor_string(&in);
    report->why_no_cse = cursor_string(&in);
    report->why_no_inline = cursor_string(&in);
    report->why_no_knob = cursor_string(&in);
    report->knob_count = count_decode(&in, STEERING_MAX_KNOBS);
    for (uint32_t i = 0; i < report->knob_count; i++) {
        report->knobs[i].name = cursor_string(&in);
        report->knobs[i].is_text = cursor_u8(&in);
        report->knobs[i].value = cursor_i32(&in);
    }
    return !in.failed;
}

static void cse_encode(Writer *out, const CseReport *cse)
{
    writer_u32(out, cse->id);
    writer_u32(out, cse->flags);
    writer_i32(out, cse->il_offset);
    writer_u8(out, cse->in_inlinee);
    writer_u32(out, cse->defs);
    writer_u32(out, cse->uses);
    writer_f64(out, cse->def_weight);
    writer_f64(out, cse->use_weight);
    writer_u32(out, cse->cost);
    writer_u32(out, cse->size);
    writer_string(out, cse->expression);
}

/* A damaged profile can give the JIT a weight that is no number. */
static double weight_decode(Cursor *in)
{
    double weight = cursor_f64(in);
    return isfinite(weight) && weight > 0 ? weight : 0;
}

static void cse_decode(Cursor *in, CseReport *cse)
{
    cse->id = cursor_u32(in);
    cse->flags = cursor_u32(in);
    cse->il_offset = cursor_i32(in);
    cse->in_inlinee = cursor_u8(in);
    cse->defs = cursor_u32(in);
    cse->uses = cursor_u32(in);
    cse->def_weight = weight_decode(in);
    cse->use_weight = weight_decode(in);
    cse->cost = cursor_u32(in);
    cse->size = cursor_u32(in);
    cse->expression = cursor_string(in);
}

static void inline_encode(Writer *out, const InlineReport *callee)
{
    writer_u64(out, callee->function);
    writer_bytes(out, callee->mvid, MVID_SIZE);
    writer_u32(out, callee->token);
    writer_string(out, callee->key);
    writer_string(out, callee->name);
    writer_u32(out, callee->il_size);
    writer_u32(out, callee->calls);
    writer_u8(out, callee->direct);
    writer_u8(out, callee->aggressive);
    writer_u8(out, callee->same_module);
    writer_u8(out, callee->refused);
}

static void inline_decode(Cursor *in, InlineReport *callee)
{
    callee->function = cursor_u64(in);
    cursor_copy(in, callee->mvid, MVID_SIZE);
    callee->token = cursor_u32(in);
    callee->key = cursor_string(in);
    callee->name = cursor_string(in);
    callee->il_size = cursor_u32(in);
    callee->calls = cursor_u32(in);
    callee->direct = cursor_u8(in);
    callee->aggressive = cursor_u8(in);
    callee->same_module = cursor_u8(in);
    callee->refused = cursor_u8(in);
}

void compilation_report_encode(Writer *out, const CompilationReport *report)
{
    writer_u64(out, report->function);
    writer_u64(out, report->code_start);
    writer_u32(out, report->code_size);
    writer_u32(out, report->token);
    writer_string(out, report->variant);
    writer_string(out, report->plan_target);
    writer_string(out, report->why_not);
    writer_u32(out, report->performed);
    writer_u32(out, report->cse_count);
    writer_u32(out, report->inline_count);
    for (uint32_t i = 0; i < report->cse_count; i++)
        cse_encode(out, &report->cses[i]);
    for (uint32_t i = 0; i < report->inline_count; i++)
        inline_encode(out, &report->inlines[i]);
}

bool compilation_report_decode(Cursor in, CompilationReport *report)
{
    report->function = cursor_u64(&in);
    report->code_start = cursor_u64(&in);
    report->code_size = cursor_u32(&in);
    report->token = cursor_u32(&in);
    report->variant = cursor_string(&in);
    report->plan_target = cursor_string(&in);
    report->why_not = cursor_string(&in);
    report->performed = cursor_u32(&in);
    report->cse_count = count_decode(&in, STEERING_MAX_CSES);
    report->inline_count = count_decode(&in, STEERING_MAX_INLINES);
    report->cses = calloc(report->cse_count + 1, sizeof(CseReport));
    report->inlines = calloc(report->inline_count + 1, sizeof(InlineReport));
    if (!report->cses || !report->inlines)
        return false;
    for (uint32_t i = 0; i < report->cse_count; i++)
        cse_decode(&in, &report->cses[i]);
    for (uint32_t i = 0; i < report->inline_count; i++)
        inline_decode(&in, &report->inlines[i]);
    return !in.failed;
}

void compilation_report_clear(CompilationReport *report)
{
    free(report->cses);
    free(report->inlines);
    *report = (CompilationReport){0};
}
