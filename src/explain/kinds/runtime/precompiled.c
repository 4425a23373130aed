/* ReadyToRun code that is never replaced. It is optimised, but without a profile, without inlining
 * across assemblies, and for an older CPU, so only a part of its time is lost. */
#include "explain/evidence/methods.h"
#include "explain/kind.h"
#include "host/clock.h"

static const double LEAST_UNTIERED = 0.15, LEAST_LOOP = 0.10;
static const uint64_t LONG_CALL_NS = NS_PER_SECOND;

static void self_charge(Analysis *analysis, const Body *body, const Cause *cause)
{
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        if (!site->is_call)
            charge_site(analysis, cause, site, LISTING_NONE, 1);
    }
}

/* Whether one of its stacks goes on long after a call would have found newer code. */
static bool body_is_stuck(const Body *body)
{
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        for (guint j = 0; !site->is_call && j < site->traces->len; j++) {
            const Trace *trace = site->traces->pdata[j];
            if (trace->last_time - trace->sample->time >= LONG_CALL_NS)
                return true;
        }
    }
    return false;
}

static void loop_charge(Analysis *analysis, Body *body)
{
    const Disasm *disasm = body->own && body->self >= LEAST_LOOP * analysis->share &&
                                   body->code->method->versions->len == 1 && body_is_stuck(body)
                               ? body_disasm(analysis, body)
                               : NULL;
    if (!disasm || disasm->loop_count == 0)
        return;
    const Cause cause = {
        .kind = "unoptimised",
        .certainty = CERTAINTY_LIKELY,
        .text = analysis_text(analysis,
                              "%s stays in its ReadyToRun code, which is replaced only after 30 "
                              "calls and never within a loop.",
                              analysis_name(analysis, body->code->method->name)),
        .remedy = "Move the loop's body into a method of its own, or mark this one "
                  "AggressiveOptimization, which leaves it to the JIT.",
        .subject = body->code->method,
        .scope = SCOPE_METHOD};
    self_charge(analysis, body, &cause);
}

static void find(Analysis *analysis)
{
    const Process *process = NULL;
    const Body *hottest = NULL;
    double share = 0;
    for (guint i = 0; i < analysis->bodies->len; i++) {
        const Body *body = analysis->bodies->pdata[i];
        if (body->code->tier != TIER_READY_TO_RUN || (process && body->code->process != process))
            continue;
        hottest = hottest ? hottest : body;
        process = body->code->process;
        share += body->self;
    }
    bool is_untiered = share >= LEAST_UNTIERED * analysis->share && hottest &&
                       process_tiers(analysis, process) & 1u << TIER_FULL_OPTS &&
                       !process_is_tiered(analysis, process);
    const Cause cause = {
        .kind = "unoptimised",
        .certainty = CERTAINTY_LIKELY,
        .text = "Tiered compilation is off, so precompiled (ReadyToRun) code, the framework's "
                "included, is never replaced by the JIT's faster code.",
        .remedy =
            "Remove <TieredCompilation>false</TieredCompilation> or DOTNET_TieredCompilation=0, "
            "or else set DOTNET_ReadyToRun=0.",
        .evidence = hottest ? analysis_text(analysis, "The hottest of it is %s.",
                                            analysis_name(analysis, hottest->code->method->name))
                            : NULL,
        .scope = SCOPE_PROGRAM};
    for (guint i = 0; i < analysis->bodies->len; i++) {
        Body *body = analysis->bodies->pdata[i];
        if (body->code->tier == TIER_READY_TO_RUN && is_untiered && body->code->process == process)
            self_charge(analysis, body, &cause);
        else if (body->code->tier == TIER_READY_TO_RUN)
            loop_charge(analysis, body);
    }
}

const Kind kind_precompiled = {PRECEDENCE_METHOD, find};
