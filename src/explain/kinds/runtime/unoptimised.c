/* Hot code that the JIT did not optimise, and why. Its time is taken even where there is nothing to
 * say, as in a short warm-up, since whatever else is wrong with such code may not last. */
#include "explain/evidence/methods.h"
#include "explain/evidence/stakes.h"
#include "explain/kind.h"
#include "host/clock.h"
#include "stats/spell.h"
#include "symbols/il.h"

enum {
    ALWAYS_INLINED_IL = 16,
    STUCK_SECONDS = 3,
    MANY_PROMOTED = 50,
};

static const double LEAST_WARMING = 0.35, LEAST_STUCK = 0.05;

static const char *limit_exceeded(Analysis *analysis, const MethodBody *body)
{
    IlExcess excess = il_excess(body->il, body->il_size, body->local_count);
    return excess.what ? analysis_text(analysis, "It has %zu %s, and the JIT's limit is %zu.",
                                       excess.count, excess.what, excess.limit)
                       : NULL;
}

typedef struct {
    bool was_optimised, was_too_large;
} History;

static History history_read(const CodeVersion *code)
{
    History history = {0};
    for (guint i = 0; i < code->method->versions->len; i++) {
        const CodeVersion *other = code->method->versions->pdata[i];
        history.was_optimised |= other->process == code->process && tier_is_optimised(other->tier);
        history.was_too_large |= (code_flags(other) & COMPILED_TOO_LARGE) != 0;
    }
    return history;
}

static const Cause WARMING = {
    .kind = "unoptimised",
    .certainty = CERTAINTY_LIKELY,
    .text = "Warming up: this much of the run is in code that the JIT had not optimised yet.",
    .remedy =
        "To see the program at full speed, run it for longer. If it is always this short, see "
        "with jitscope compare whether ReadyToRun or TieredCompilation=0 is faster.",
    .scope = SCOPE_PROGRAM,
    .least_share = LEAST_WARMING,
};

static Cause lasting_cause(Analysis *analysis, const CodeVersion *code, History history)
{
    const Method *method = code->method;
    const char *name = analysis_name(analysis, method->name);
    const Assembly *assembly = method_assembly(analysis, method);
    MethodBody body = method_body(analysis, method);
    Cause cause = {"unoptimised", CERTAINTY_CERTAIN, .subject = method, .scope = SCOPE_METHOD};
    bool is_debug =
        assembly ? assembly_is_debug_build(assembly) : code_flags(code) & COMPILED_DEBUGGABLE;
    if (is_debug && method->token && code->tier == TIER_MIN_OPTS) {
        cause.text = analysis_text(analysis, "%s is a Debug build, which the JIT never optimises.",
                                   method_file_name(analysis, method));
        cause.remedy = "Build it with -c Release, or with <Optimize>true</Optimize>.";
        cause.evidence = "The share is that of all its code, of which this is the hottest.";
        cause.scope = SCOPE_LINE;
    } else if (body.implementation & IMPLEMENTATION_NO_OPTIMIZATION) {
        cause.text = analysis_text(analysis, "%s is marked NoOptimization.", name);
        cause.remedy = "Remove MethodImplOptions.NoOptimization.";
    } else if ((cause.evidence = limit_exceeded(analysis, &body)) || history.was_too_large) {
        cause.text = analysis_text(
            analysis, "%s is never optimised and has nothing inlined, because it is too large.",
            name);
        cause.remedy = "Split it into smaller methods, or have its generator do so.";
    } else if (code->tier == TIER_MIN_OPTS && g_str_has_suffix(method->name, "..cctor")) {
        cause.text = "A static constructor is not optimised.";
        cause.remedy = "Move its loop into an ordinary method.";
    } else if (code->tier == TIER_MIN_OPTS && method->token) {
        cause.text = "The runtime was told not to optimise.";
        cause.remedy = "Run without a debugger, and without DOTNET_JITMinOpts.";
        cause.certainty = CERTAINTY_LIKELY;
        cause.scope = SCOPE_PROGRAM;
        cause.least_share = LEAST_STUCK;
    }
    return cause;
}

/* How long the body kept taking samples. */
static double body_seconds(const Body *body)
{
    uint64_t first = PROFILE_FOREVER, last = 0;
    for (guint i = 0; i < body->sites->len; i++) {
        const GPtrArray *traces = ((const Site *)body->sites->pdata[i])->traces;
        for (guint j = 0; j < traces->len; j++) {
            first = MIN(first, ((const Trace *)traces->pdata[j])->sample->time);
            last = MAX(last, ((const Trace *)traces->pdata[j])->last_time);
        }
    }
    return (double)(last - first) / NS_PER_SECOND;
}

/* Whether the JIT was still optimising much in the later half of the time. Code that stays
 * unoptimised is then waiting in its queue, and not for a quiet moment. */
static bool jit_is_behind(const Analysis *analysis)
{
    uint64_t middle = analysis->last_time - (analysis->last_time - analysis->first_time) / 2;
    guint promoted = 0;
    for (guint i = 0; i < analysis->profile->code_versions->len; i++) {
        const CodeVersion *code = analysis->profile->code_versions->pdata[i];
        promoted += code->tier == TIER_1 && code->load_time > middle &&
                    code->load_time < analysis->last_time;
    }
    return promoted >= MANY_PROMOTED;
}

static Cause cause_find(Analysis *analysis, const Body *body, bool is_behind)
{
    History history = history_read(body->code);
    if (history.was_optimised ||
        (analysis_is_slight(analysis, body->total) && body->code->tier != TIER_MIN_OPTS))
        return WARMING;
    Cause cause = lasting_cause(analysis, body->code, history);
    if (cause.text)
        return cause;
    if (is_behind || body_seconds(body) < STUCK_SECONDS)
        return WARMING;
    return (Cause){
        .kind = "unoptimised",
        .certainty = CERTAINTY_LIKELY,
        .text = "Hot code has stayed unoptimised or instrumented for seconds. The runtime "
                "optimises only after 100 ms "
                "in which no method is called for the first time, and only what is called 30 times "
                "or has a long loop.",
        .remedy = "Finish loading and generating code sooner. See with jitscope compare whether "
                  "DOTNET_TieredPGO=0 is faster in a short program, or "
                  "DOTNET_TC_CallCountingDelayMs=0 in a long one. "
                  "If DOTNET_TC_OnStackReplacement is 0, remove that.",
        .evidence =
            analysis_text(analysis, "%s ran as %s code for %s.",
                          analysis_name(analysis, body->code->method->name),
                          tier_name(body->code->tier), spell_duration(body_seconds(body)).text),
        .scope = SCOPE_PROGRAM,
        .least_share = LEAST_STUCK};
}

static bool code_is_unoptimised(const CodeVersion *code)
{
    return code->method->kind == CODE_MANAGED &&
           (tier_is_warming(code->tier) || code->tier == TIER_MIN_OPTS);
}

/* A tiny callee's time is the caller's fault too, for not inlining it. */
static bool trace_is_at_fault(Analysis *analysis, const Trace *trace, guint depth)
{
    const CodeVersion *leaf = trace->sites[0]->body->code;
    guint caller;
    if (depth == 0 ||
        (trace_cause(analysis, trace, &caller).role == ROLE_PROFILING && caller == depth))
        return true;
    if (depth > 1 || trace->sites[1]->body->code->tier == TIER_1_INSTRUMENTED)
        return false;
    size_t size = method_body(analysis, leaf->method).il_size;
    return leaf->method->role == ROLE_CALL_STUB || (size > 0 && size <= ALWAYS_INLINED_IL);
}

static Place body_hottest_place(Analysis *analysis, const Body *body)
{
    const Site *hottest = body->sites->pdata[0];
    for (guint i = 1; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        if (site->is_call == hottest->is_call ? site->share > hottest->share : hottest->is_call)
            hottest = site;
    }
    const Trace *trace = hottest->traces->pdata[0];
    return place_find(analysis, trace, trace_depth_of(trace, hottest), LISTING_NONE);
}

/* A cause that many methods share is one finding, at the hottest line of the first of them. */
static const Place *shared_place(Analysis *analysis, GHashTable *places, const Body *body,
                                 const Cause *cause)
{
    Place *place = g_hash_table_lookup(places, cause->text);
    if (!place) {
        place = g_new(Place, 1);
        *place = body_hottest_place(analysis, body);
        g_hash_table_insert(places, (char *)cause->text, place);
    }
    return place;
}

static void body_charge(Analysis *analysis, const Body *body, const Cause *cause,
                        GHashTable *places)
{
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        for (guint j = 0; j < site->traces->len; j++) {
            Trace *trace = site->traces->pdata[j];
            guint depth = trace_depth_of(trace, site);
            if (!(trace->left > 0) || !trace_is_at_fault(analysis, trace, depth))
                continue;
            if (cause->scope == SCOPE_PROGRAM)
                charge_place(analysis, cause, &(Place){.trace = trace}, trace_take(trace, 1));
            else if (cause->scope == SCOPE_LINE)
                charge_place(analysis, cause, shared_place(analysis, places, body, cause),
                             trace_take(trace, 1));
            else
                charge_trace(analysis, cause, trace, depth);
        }
    }
}

/* Lasting causes go first, for the tiny callees that are themselves only warming up. */
static void find(Analysis *analysis)
{
    g_autoptr(GPtrArray) warming = g_ptr_array_new();
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    bool is_behind = jit_is_behind(analysis);
    for (guint i = 0; i < analysis->bodies->len; i++) {
        Body *body = analysis->bodies->pdata[i];
        if (!code_is_unoptimised(body->code))
            continue;
        Cause cause = cause_find(analysis, body, is_behind);
        if (cause.text == WARMING.text)
            g_ptr_array_add(warming, body);
        else
            body_charge(analysis, body, &cause, places);
    }
    for (guint i = 0; i < warming->len; i++)
        body_charge(analysis, warming->pdata[i], &WARMING, places);
}

const Kind kind_unoptimised = {PRECEDENCE_TIER, find};
