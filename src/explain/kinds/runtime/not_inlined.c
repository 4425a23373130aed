/* A hot call to a method that does little, with the JIT's reason for not inlining it. Where the JIT
 * was not heard, the callee's IL shows the reason that it must have had. */
#include "explain/evidence/calls.h"
#include "explain/evidence/methods.h"
#include "explain/evidence/stakes.h"
#include "explain/kind.h"
#include "symbols/il.h"

enum {
    MOST_IL_UNASKED = 100, /* bytes that the JIT inlines without a profile or an attribute */
    MOST_CALLEE_LOCALS = 32,
    SMALL_IL = 128,
};

#define FORCE "Add [MethodImpl(MethodImplOptions.AggressiveInlining)] to it"
#define SPLIT_CALLER "Move the hot loop into a small method of its own."

/* The reasons are those of inline.def in dotnet/runtime, but for the first three. */
static const struct {
    const char *reason, *because, *remedy;
    bool is_callers; /* the cure is in the caller, so the callee may be anyone's */
    bool is_doubtful;
} REASONS[] = {
    {"(attribute)", "it is marked NoInlining",
     "Remove the attribute, unless it is there for a reason.", .is_doubtful = true},
    {"(catch)", "it has a catch",
     "Move the try into a method that only the rare path calls, or out "
     "to the caller of the loop."},
    {"(full)", "the caller has run out of room for locals", SPLIT_CALLER, true},
    {"has e*", "it has a finally, as using, lock and foreach do",
     "Move that part into a method that only the rare path calls."},
    {"too many il bytes", "it is too long", FORCE ", or move its rare paths into another method."},
    {"too many basic blocks", "it has too many branches",
     FORCE ", or move its rare paths into another method."},
    {"unprofitable inline", "the JIT expects too little gain for its size",
     FORCE ", or move its rare paths, such as a throw, into another method."},
    {"too many locals", "it has too many locals", "Move its rare paths into another method."},
    {"too many arguments", "it has too many parameters", "Pass some of them in a struct."},
    {"inline exceeds budget", "the caller has used up its budget for inlining", SPLIT_CALLER, true},
    {"too deep", "it lies under too many inlined calls", "Flatten the chain of calls.", true},
    {"*recursive*", "it is recursive",
     "Test for the simplest case before the call, or use a loop and a stack.", .is_doubtful = true},
    {"*localloc*", "it has a stackalloc", "Do the stackalloc in the caller, and pass the span in."},
    {"is synchronized", "it is marked Synchronized", "Take a lock in the caller, around the loop."},
    {"runtime dictionary lookup", "it needs a type argument that is known only at run time",
     "Make the method or its class not generic, or give it a struct as the type argument."},
    {"*debug*", "its assembly is a Debug build", "Build that assembly with -c Release."},
    {"*", "the JIT cannot do so", "Do its work in the caller, or call it once for many items.",
     .is_doubtful = true},
};

static const char *reason_infer(const CodeVersion *callee, const MethodBody *body)
{
    bool inlines_finally =
        callee->process && g_ascii_strtoull(callee->process->runtime_version, NULL, 10) >= 10;
    if (body->has_catch || (body->has_finally && !inlines_finally))
        return "has exception handling";
    if (body->implementation & IMPLEMENTATION_SYNCHRONIZED)
        return "is synchronized";
    if (body->il && il_shape(body->il, body->il_size).has_stackalloc)
        return "has localloc";
    return body->il_size > MOST_IL_UNASKED &&
                   !(body->implementation & IMPLEMENTATION_AGGRESSIVE_INLINING)
               ? "too many il bytes"
               : NULL;
}

/* The JIT has one wording for what have different cures. */
static const char *reason_refine(const char *reason, const MethodBody *body)
{
    if (body->implementation & IMPLEMENTATION_NO_INLINING)
        return "(attribute)";
    if (reason && g_str_has_prefix(reason, "has e") && body->has_catch)
        return "(catch)";
    if (g_strcmp0(reason, "too many locals") == 0 && body->il &&
        body->local_count <= MOST_CALLEE_LOCALS)
        return "(full)";
    return reason;
}

static void visit(const Call *call)
{
    Analysis *analysis = call->analysis;
    if (!call->callee)
        return;
    Body *callee = call->callees[0].body;
    const Method *method = callee->code->method;
    /* Another name means that the callee has left by a tail call. */
    if (call->is_dispatched || !tier_is_optimised(callee->code->tier) ||
        g_strcmp0(call->listed->target, method->name) != 0)
        return;
    /* The catch of an async method is the compiler's. */
    if (g_pattern_match_simple("*>d*.MoveNext", method->name))
        return;
    MethodBody body = method_body(analysis, method);
    const char *heard = profile_inline_refusal(call->body->code, callee->code);
    const char *reason = reason_refine(heard ? heard : reason_infer(callee->code, &body), &body);
    bool is_small =
        body.il && body.il_size <= SMALL_IL && !il_shape(body.il, body.il_size).has_loop;
    if (!reason || !(is_small || body_is_brief(analysis, callee)))
        return;
    size_t row = 0;
    while (!g_pattern_match_simple(REASONS[row].reason, reason))
        row++;
    if (!callee->own && !REASONS[row].is_callers)
        return;
    if (!heard && row > 0)
        doubt_missing_reasons(analysis);
    const char *name = analysis_name(analysis, method->name);
    const Cause cause = {
        .kind = "not-inlined",
        .certainty = heard && !REASONS[row].is_doubtful ? CERTAINTY_CERTAIN : CERTAINTY_LIKELY,
        .text =
            analysis_text(analysis, "%s is not inlined, because %s.", name, REASONS[row].because),
        .remedy = REASONS[row].remedy,
        .evidence = heard ? analysis_text(analysis, "The JIT said \"%s\" of its %zu bytes of IL.",
                                          heard, body.il_size)
                    : row > 0
                        ? "The JIT was not heard when it compiled this, so the reason is read "
                          "from the IL."
                        : NULL,
        .key = name,
        .subject = method,
        .least_share = REASONS[row].is_doubtful ? 0.05 : 0};
    call_charge(call, &cause);
}

static void find(Analysis *analysis)
{
    calls_each(analysis, visit, NULL);
}

const Kind kind_not_inlined = {PRECEDENCE_CALL, find};
