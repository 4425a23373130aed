/* The bodies of the agent's steering messages: the fields in the order of their structs. */
#include "wire/steering.h"

#include <math.h>

void jit_report_encode(Writer *out, const JitReport *report)
{
    writer_string(out, report->runtime_version);
    writer_string(out, report->build_id);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        writer_string(out, report->why_not[kind]);
}

bool jit_report_decode(Cursor in, JitReport *report)
{
    report->runtime_version = cursor_string(&in);
    report->build_id = cursor_string(&in);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        report->why_not[kind] = cursor_string(&in);
    return !in.failed;
}

void knob_report_encode(Writer *out, const KnobReport *knob)
{
    writer_string(out, knob->name);
    writer_u8(out, knob->is_text);
    writer_i32(out, knob->value);
}

void knob_report_decode(Cursor *in, KnobReport *knob)
{
    knob->name = cursor_string(in);
    knob->is_text = cursor_u8(in);
    knob->value = cursor_i32(in);
}

void cse_report_encode(Writer *out, const CseReport *cse)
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

void cse_report_decode(Cursor *in, CseReport *cse)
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

void inline_report_encode(Writer *out, const InlineReport *callee)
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

void inline_report_decode(Cursor *in, InlineReport *callee)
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
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++) {
        writer_u32(out, (uint32_t)report->seen[kind].size);
        writer_bytes(out, report->seen[kind].data, report->seen[kind].size);
    }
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
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        report->seen[kind] = cursor_take(&in, cursor_u32(&in));
    return !in.failed;
}
