/* Code that was optimised at its first call, and so without a profile and perhaps before its
 * statics had values. That is a finding only where it shows: at a call that one guard would have
 * caught, or at a static readonly number that stayed a variable. */
#include "explain/evidence/calls.h"
#include "explain/evidence/methods.h"
#include "explain/hot_code.h"
#include "explain/kind.h"
#include "symbols/il.h"

static const double ONE_RECEIVER = 0.7; /* of the callees' time */

typedef struct {
    const char *why; /* follows the method's name; NULL if it went through the tiers */
    const char *remedy;
    Certainty certainty;
} Reason;

static Reason skipping_reason(const MethodBody *body, uint32_t flags)
{
    IlShape shape = il_shape(body->il, body->il_size);
    if (shape.has_loop && shape.has_stackalloc)
        return (Reason){"skipped the tiers, because it has a loop and a stackalloc",
                        "Move the loop into a method of its own, and pass it the span.",
                        CERTAINTY_CERTAIN};
    if (shape.has_tail_call)
        return (Reason){
            "skipped the tiers, because it has an explicit tail call",
            "Compile without tail calls (--tailcalls- in F#), or move the hot part into "
            "a method that has none.",
            CERTAINTY_CERTAIN};
    if (!(flags & COMPILED_SKIPPING_TIERS))
        return (Reason){0};
    return (Reason){"skipped the tiers, because its loop cannot be replaced while it runs",
                    "Move the loop into a method of its own, out of any catch or finally. If "
                    "TieredCompilationQuickJitForLoops is off, turn it on.",
                    CERTAINTY_CERTAIN};
}

/* .NET 8 calls some of such code Tier1. */
static bool code_skipped_tiers(Analysis *analysis, const CodeVersion *code)
{
    return code->tier == TIER_FULL_OPTS ||
           (code_flags(code) & (COMPILED_HEARD | COMPILED_TIERED)) == COMPILED_HEARD ||
           method_body(analysis, code->method).implementation &
               IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION;
}

/* After an attach, the instrumented code may only have gone unseen. */
static Reason tiered_reason(const CodeVersion *code, unsigned tiers)
{
    if (code->process->attached || !(tiers & 1u << TIER_1) ||
        tiers & (1u << TIER_0_INSTRUMENTED | 1u << TIER_1_INSTRUMENTED))
        return (Reason){0};
    return (Reason){"was optimised with Dynamic PGO off",
                    "Remove <TieredPGO>false</TieredPGO> or DOTNET_TieredPGO=0.", CERTAINTY_LIKELY};
}

static Reason reason_find(Analysis *analysis, const CodeVersion *code)
{
    unsigned tiers = process_tiers(analysis, code->process);
    if (!code_skipped_tiers(analysis, code))
        return tiered_reason(code, tiers);
    if (!code->method->token)
        return (Reason){
            "is a dynamic method, such as a compiled expression, and those have no tiers",
            "Write it as a lambda or generate its source, or have the generated code "
            "cast to the sealed type first.",
            CERTAINTY_CERTAIN};
    MethodBody body = method_body(analysis, code->method);
    if (body.implementation & IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION)
        return (Reason){"skipped the tiers, because it is marked AggressiveOptimization",
                        "Remove MethodImplOptions.AggressiveOptimization.", CERTAINTY_CERTAIN};
    if (!(tiers & 1u << TIER_0) && !(code_flags(code) & COMPILED_TIERED))
        return (Reason){"was optimised at its first call, because tiered compilation is off",
                        "Remove <TieredCompilation>false</TieredCompilation>, "
                        "<TieredCompilationQuickJit>false</TieredCompilationQuickJit> or their "
                        "DOTNET_ variables.",
                        CERTAINTY_CERTAIN};
    Reason reason = skipping_reason(&body, code_flags(code));
    return reason.why ? reason
                      : (Reason){"has no tiers, as in an assembly that can be unloaded",
                                 "Load its assembly into a context that is not collectible.",
                                 CERTAINTY_LIKELY};
}

static const char *subject_name(Analysis *analysis, const Method *method)
{
    return method->token ? analysis_name(analysis, method->name) : "The code that this line calls";
}

static void call_visit(const Call *call)
{
    Analysis *analysis = call->analysis;
    const CodeVersion *code = call->body->code;
    bool is_dynamic = !code->method->token;
    if (!call->is_dispatched || !(call->body->own || is_dynamic) ||
        (call->callee &&
         (!call->callee->token || call->callees[0].share < ONE_RECEIVER * call->callee_share)))
        return;
    Reason reason = reason_find(analysis, code);
    if (!reason.why)
        return;
    /* A library's generated code is not the user's to change. */
    bool is_users = !is_dynamic || !call->callee || call->callees[0].body->own;
    const Cause cause = {
        .kind = "untiered",
        .certainty =
            is_users && analysis->profile->has_stacks ? reason.certainty : CERTAINTY_LIKELY,
        .text = analysis_text(analysis,
                              "%s %s. So it has no profile, and its call of %s stays "
                              "indirect and is not inlined.",
                              subject_name(analysis, code->method), reason.why, call_name(call)),
        .remedy = reason.remedy,
        .evidence =
            call->callee
                ? analysis_text(analysis, "That call goes to %s, which a profile would have shown.",
                                analysis_name(analysis, call->callee->name))
                : NULL,
        .key = "profile",
        .subject = code->method,
        .least_share = 0.02};
    call_charge(call, &cause);
}

/* The name of a static readonly number that this stretch of a method's IL reads, or NULL. */
static char *il_static_find(Analysis *analysis, const Method *method, uint32_t from, uint32_t to)
{
    const Assembly *assembly = method ? method_assembly(analysis, method) : NULL;
    if (!assembly)
        return NULL;
    MethodBody body = assembly_method_body(assembly, method->token);
    g_autoptr(GArray) fields = il_find_static_reads(body.il, body.il_size, from, to);
    for (guint i = 0; i < fields->len; i++)
        if (assembly_field_is_readonly_number(assembly, g_array_index(fields, uint32_t, i)))
            return assembly_method_name(assembly, g_array_index(fields, uint32_t, i));
    return NULL;
}

/* Whether the frame is one that melted into that line, as a property's getter does. */
static bool frame_is_folded_into(const Listing *listing, int frame, int line)
{
    for (const ListingFrame *at = listing_frame(listing, frame); at->folded;
         at = listing_frame(listing, at->parent))
        if (at->call_line == line)
            return true;
    return false;
}

/* The same for the instruction's statement. */
static char *static_read_find(const HotCode *code, int instruction)
{
    const ListingInstruction *listed = listing_instruction(code->listing, instruction);
    if (listed->line == LISTING_NONE)
        return NULL;
    int frame = listing_line(code->listing, listed->line)->frame;
    uint32_t end = UINT32_MAX;
    for (int i = 0; i < code->count; i++) {
        const ListingInstruction *other = listing_instruction(code->listing, i);
        if (other->line != LISTING_NONE && other->il_offset > listed->il_offset &&
            listing_line(code->listing, other->line)->frame == frame)
            end = MIN(end, other->il_offset);
    }
    char *name = il_static_find(code->analysis, body_frame_method(code->body, frame),
                                listed->il_offset, end);
    for (int i = frame + 1; !name && i < (int)code->listing->frames->len; i++)
        if (frame_is_folded_into(code->listing, i, listed->line))
            name = il_static_find(code->analysis, body_frame_method(code->body, i), 0, UINT32_MAX);
    return name;
}

/* The JIT asks for a class's statics only while its constructor has yet to run. */
static bool code_awaits_statics(const HotCode *code)
{
    for (int i = 0; i < code->count; i++)
        if (listing_instruction(code->listing, i)->is_call &&
            code_role_of_name(listing_instruction(code->listing, i)->target) == ROLE_STATICS)
            return true;
    return false;
}

static void statics_search(const HotCode *code)
{
    Analysis *analysis = code->analysis;
    if (!code_skipped_tiers(analysis, code->body->code) || !code_awaits_statics(code))
        return;
    Reason reason = reason_find(analysis, code->body->code);
    for (int i = 0; i < code->count; i++) {
        bool divides = code->transfers[i].kind == TRANSFER_DIVIDE;
        bool asks =
            code_role_of_name(listing_instruction(code->listing, i)->target) == ROLE_STATICS;
        g_autofree char *field = divides || asks ? static_read_find(code, i) : NULL;
        if (!field)
            continue;
        const Cause cause = {
            .kind = "untiered",
            .certainty = reason.certainty,
            .text = analysis_text(analysis,
                                  "%s %s. So it was compiled before %s had a value, and "
                                  "cannot treat that as a constant.",
                                  subject_name(analysis, code->body->code->method), reason.why,
                                  analysis_name(analysis, field)),
            .remedy = analysis_text(analysis, "%s Or make it a const.", reason.remedy),
            .evidence =
                divides ? "It checks whether the class is initialised, and then divides." : NULL,
            .key = "statics",
            .subject = code->body->code->method};
        hot_code_charge(code, &cause, i, i);
    }
}

static void find(Analysis *analysis)
{
    hot_code_each(analysis, statics_search);
    calls_each(analysis, call_visit, NULL);
}

const Kind kind_untiered = {PRECEDENCE_TIER, find};
