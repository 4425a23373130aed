/* The bodies of the agent's steering messages: the fields in the order of their structs. */
#include "wire/steering.h"

#include <math.h>

void jit_report_lay_out(Codec *codec, JitReport *report)
{
    codec_string(codec, &report->runtime_version);
    codec_string(codec, &report->build_id);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        codec_string(codec, &report->why_not[kind]);
}

void knob_report_lay_out(Codec *codec, KnobReport *knob)
{
    codec_string(codec, &knob->name);
    CODEC_NUMBER(codec, knob->is_text, true);
    CODEC_FIELD(codec, knob->value);
}

/* A damaged profile can give the JIT a weight that is no number. */
static void weight_lay_out(Codec *codec, double *weight)
{
    CODEC_FIELD(codec, *weight);
    if (codec->in && !(isfinite(*weight) && *weight > 0))
        *weight = 0;
}

void cse_report_lay_out(Codec *codec, CseReport *cse)
{
    CODEC_FIELD(codec, cse->id);
    CODEC_FIELD(codec, cse->flags);
    CODEC_FIELD(codec, cse->il_offset);
    CODEC_NUMBER(codec, cse->in_inlinee, true);
    CODEC_FIELD(codec, cse->defs);
    CODEC_FIELD(codec, cse->uses);
    weight_lay_out(codec, &cse->def_weight);
    weight_lay_out(codec, &cse->use_weight);
    CODEC_FIELD(codec, cse->cost);
    CODEC_FIELD(codec, cse->size);
    codec_string(codec, &cse->expression);
}

void inline_report_lay_out(Codec *codec, InlineReport *callee)
{
    CODEC_FIELD(codec, callee->function);
    CODEC_FIELD(codec, callee->mvid);
    CODEC_FIELD(codec, callee->token);
    codec_string(codec, &callee->key);
    codec_string(codec, &callee->name);
    CODEC_FIELD(codec, callee->il_size);
    CODEC_FIELD(codec, callee->calls);
    CODEC_NUMBER(codec, callee->direct, true);
    CODEC_NUMBER(codec, callee->aggressive, true);
    CODEC_NUMBER(codec, callee->same_module, true);
    CODEC_NUMBER(codec, callee->refused, true);
    CODEC_NUMBER(codec, callee->forced, true);
    CODEC_NUMBER(codec, callee->declined, true);
    CODEC_NUMBER(codec, callee->profiled, true);
}

void guard_report_lay_out(Codec *codec, GuardReport *guard)
{
    CODEC_FIELD(codec, guard->id);
    CODEC_FIELD(codec, guard->site.mvid);
    CODEC_FIELD(codec, guard->site.token);
    CODEC_FIELD(codec, guard->site.il_offset);
    codec_string(codec, &guard->site.name);
    CODEC_FIELD(codec, guard->calls);
    CODEC_NUMBER(codec, guard->is_delegate, true);
    CODEC_NUMBER(codec, guard->guarded, STEERING_MAX_GUARDS);
    CODEC_NUMBER(codec, guard->receiver_count, STEERING_MAX_GUARDS);
    for (uint32_t i = 0; i < guard->receiver_count; i++) {
        CODEC_FIELD(codec, guard->receivers[i].id);
        CODEC_NUMBER(codec, guard->receivers[i].percent, 100);
        codec_string(codec, &guard->receivers[i].name);
    }
}

void select_report_lay_out(Codec *codec, SelectReport *branch)
{
    CODEC_FIELD(codec, branch->id);
    CODEC_FIELD(codec, branch->il_offset);
    CODEC_NUMBER(codec, branch->in_inlinee, true);
    CODEC_NUMBER(codec, branch->converted, true);
    weight_lay_out(codec, &branch->weight);
    weight_lay_out(codec, &branch->rarer);
}

void recompile_report_lay_out(Codec *codec, RecompileReport *method)
{
    CODEC_NUMBER(codec, method->is_osr, true);
    CODEC_NUMBER(codec, method->aggressive, true);
    CODEC_NUMBER(codec, method->tiered, true);
}

void compilation_report_lay_out(Codec *codec, CompilationReport *report)
{
    CODEC_FIELD(codec, report->function);
    CODEC_FIELD(codec, report->code_start);
    CODEC_FIELD(codec, report->code_size);
    CODEC_FIELD(codec, report->token);
    codec_string(codec, &report->variant);
    codec_string(codec, &report->plan_target);
    codec_string(codec, &report->why_not);
    CODEC_NUMBER(codec, report->provisional, true);
    CODEC_FIELD(codec, report->performed);
    for (Cursor *seen = report->seen; seen < report->seen + DECISION_KIND_COUNT; seen++) {
        uint32_t size = (uint32_t)seen->size;
        CODEC_ARRAY(codec, size, seen->data);
        *seen = cursor_make(seen->data, size);
    }
}
