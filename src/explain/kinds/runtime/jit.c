/* Time spent compiling, and for whom: a line that generates code, the first call of each method, or
 * the runtime's background thread, which compiles hot methods again. */
#include <string.h>

#include "explain/evidence/methods.h"
#include "explain/evidence/stakes.h"
#include "explain/kind.h"
#include "host/clock.h"
#include "host/order.h"
#include "stats/spell.h"

enum {
    MANY_GENERATED = 20,
    MANY_STARTING = 100, /* with fewer methods, most of the time is what every program pays */
    MOST_ASSEMBLIES = 4,
};

static const double LEAST_GENERATING = 0.03, LEAST_STARTING = 0.15, LEAST_BACKGROUND = 0.15;
static const double LEAST_BACKGROUND_SECONDS = 0.5; /* every program pays a part of that */
static const double MOSTLY_COMPILING = 0.2;         /* of a call's time */
static const double WORTH_PRECOMPILING = 0.3;       /* of the JIT's time */

static bool code_is_background(const CodeVersion *code)
{
    return code->tier == TIER_1 || code->tier == TIER_1_INSTRUMENTED ||
           (code->tier == TIER_0_INSTRUMENTED && code->method->versions->pdata[0] != code);
}

ORDER_RISING(load_order, CodeVersion *, (*it)->load_time);

/* What was compiled in view, on the runtime's thread or else on the program's, the oldest first. */
static GPtrArray *compiled_gather(const Analysis *analysis, bool background)
{
    const SampleFilter *filter = &analysis->filter;
    GPtrArray *compiled = g_ptr_array_new();
    for (guint i = 0; i < analysis->profile->code_versions->len; i++) {
        CodeVersion *code = analysis->profile->code_versions->pdata[i];
        if (code->function_id && code->load_time > filter->from &&
            (!filter->to || code->load_time < filter->to) &&
            (!filter->pid || code->process->pid == filter->pid) &&
            code_is_background(code) == background)
            g_ptr_array_add(compiled, code);
    }
    g_ptr_array_sort(compiled, load_order);
    return compiled;
}

/* A sample's compilation is the next to end. */
static bool moment_generates(const GPtrArray *compiled, uint64_t time)
{
    guint before =
        COUNT_WHILE(compiled->len, i, ((const CodeVersion *)compiled->pdata[i])->load_time < time);
    return before < compiled->len &&
           method_is_generated(((const CodeVersion *)compiled->pdata[before])->method);
}

typedef struct {
    const Method *method; /* any of its own */
    double weight;
} AssemblyCost;

ORDER_FALLING(cost_order, AssemblyCost, it->weight);

/* Weights are parts of 1, by CPU time. A recording without that goes by the size of the code. */
static GArray *assemblies_weigh(const GPtrArray *compiled)
{
    GArray *costs = g_array_new(false, false, sizeof(AssemblyCost));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    double total = 0;
    for (guint i = 0; i < compiled->len; i++) {
        const CodeVersion *code = compiled->pdata[i];
        void *module = method_is_generated(code->method) ? NULL : (void *)code->method->module;
        if (!g_hash_table_contains(places, module)) {
            g_hash_table_insert(places, module, GUINT_TO_POINTER(costs->len));
            g_array_append_val(costs, (AssemblyCost){code->method});
        }
        double weight = code->origin ? (double)code->origin->cpu_ns : code->size;
        g_array_index(costs, AssemblyCost, GPOINTER_TO_UINT(g_hash_table_lookup(places, module)))
            .weight += weight;
        total += weight;
    }
    for (guint i = 0; i < costs->len; i++)
        g_array_index(costs, AssemblyCost, i).weight /= MAX(total, 1);
    g_array_sort(costs, cost_order);
    return costs;
}

static const char *assemblies_spell(Analysis *analysis, const GArray *costs)
{
    g_autoptr(GString) text = g_string_new("Of the JIT's time,");
    for (guint i = 0; i < MIN(costs->len, MOST_ASSEMBLIES); i++) {
        const AssemblyCost *cost = &g_array_index(costs, AssemblyCost, i);
        if (i == 0 || cost->weight >= 0.01)
            g_string_append_printf(
                text, "%s %.0f%% %s %s", i ? "," : "", 100 * cost->weight, i ? "to" : "goes to",
                method_is_generated(cost->method) ? "generated code"
                                                  : method_file_name(analysis, cost->method));
    }
    return costs->len ? analysis_text(analysis, "%s.", text->str) : NULL;
}

static const char *start_remedy(Analysis *analysis, const GArray *costs)
{
    double plain = 0;
    for (guint i = 0; i < costs->len; i++) {
        const AssemblyCost *cost = &g_array_index(costs, AssemblyCost, i);
        const Module *module = cost->method->module;
        CatalogModule *file = method_is_generated(cost->method)
                                  ? NULL
                                  : catalog_module(analysis->catalog, module->path, module->mvid);
        plain += file && catalog_assembly(file) && !catalog_readytorun(file) ? cost->weight : 0;
    }
    if (plain >= WORTH_PRECOMPILING)
        return analysis_text(analysis,
                             "Publish with -p:PublishReadyToRun=true: %.0f%% of that time is for "
                             "assemblies that are not precompiled.",
                             100 * plain);
    for (guint i = 0; i < analysis->bodies->len; i++)
        if (((const Body *)analysis->bodies->pdata[i])->code->tier == TIER_READY_TO_RUN)
            return "ReadyToRun would help little: most of this is generated code, or what "
                   "precompiled assemblies leave out, such as generics over structs. Use source "
                   "generators or Native AOT, or keep the process running.";
    return "No precompiled code ran. If DOTNET_ReadyToRun is 0, remove that.";
}

static void start_charge(Analysis *analysis, const GPtrArray *compiled, double share)
{
    double least = compiled->len < MANY_STARTING ? 2 * LEAST_STARTING : LEAST_STARTING;
    if (share < least * analysis->share || compiled->len == 0)
        return;
    g_autoptr(GArray) costs = assemblies_weigh(compiled);
    const Cause cause = {
        .kind = "jit",
        .certainty = CERTAINTY_CERTAIN,
        .text = analysis_text(analysis,
                              "Starting up: the program waits while %u methods are loaded and "
                              "compiled for their first call.",
                              compiled->len),
        .remedy = start_remedy(analysis, costs),
        .evidence = assemblies_spell(analysis, costs),
        .key = "start",
        .scope = SCOPE_PROGRAM};
    charge_place(analysis, &cause, &(Place){0}, share);
}

static void background_charge(Analysis *analysis, double share)
{
    const Profile *profile = analysis->profile;
    double seconds =
        g_array_index(profile->events, ProfileEvent, analysis->filter.event).nanoseconds
            ? share * (double)analysis->weight / NS_PER_SECOND
            : analysis_samples(analysis, share) / MAX(profile->frequency, 1);
    if (share < LEAST_BACKGROUND * analysis->share || seconds < LEAST_BACKGROUND_SECONDS)
        return;
    g_autoptr(GPtrArray) compiled = compiled_gather(analysis, true);
    g_autoptr(GArray) costs = assemblies_weigh(compiled);
    const Cause cause = {
        .kind = "jit",
        .certainty = CERTAINTY_LIKELY,
        .text =
            analysis_text(analysis,
                          "A background thread compiles hot methods again, %u times so far. That "
                          "slows the program only where it has no core to spare.",
                          compiled->len),
        .remedy = "A long-running process pays this once. For a short one, see with jitscope "
                  "compare whether <TieredPGO>false</TieredPGO> is faster, or keep it running.",
        .evidence = assemblies_spell(analysis, costs),
        .key = "background",
        .scope = SCOPE_PROGRAM};
    charge_place(analysis, &cause, &(Place){0}, share);
}

/* Where a call does little but generate code, the rest of it goes with the JIT's part. */
static void generators_charge(Analysis *analysis, const GArray *stakes, guint generated)
{
    Cause cause = {.kind = "jit",
                   .certainty = CERTAINTY_CERTAIN,
                   .text = "Generates code at run time, and waits for the JIT to compile it.",
                   .remedy = "Make the compiled expression, Regex or serializer once and keep it, "
                             "with what varies as a parameter. For a single use, leave out "
                             "RegexOptions.Compiled, or call Compile(preferInterpretation: true).",
                   .evidence =
                       analysis_text(analysis, "The JIT compiled %u generated methods.", generated),
                   .part = "in the JIT",
                   .least_share = LEAST_GENERATING};
    g_autoptr(GHashTable) calls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < stakes->len; i++) {
        const Stake *stake = &g_array_index(stakes, Stake, i);
        Site *call = stake->trace->sites[stake->place.depth];
        double share = trace_take(stake->trace, 1);
        charge_place(analysis, &cause, &stake->place, share);
        if (!stake->place.own || !stake->place.through)
            continue;
        if (!g_hash_table_contains(calls, call))
            g_hash_table_insert(calls, call, g_new0(double, 1));
        *(double *)g_hash_table_lookup(calls, call) += share;
    }
    cause.part = "generating";
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, calls);
    for (void *key, *share; g_hash_table_iter_next(&iterator, &key, &share);) {
        const Site *call = key;
        for (guint i = 0;
             *(double *)share >= MOSTLY_COMPILING * call->share && i < call->traces->len; i++) {
            Trace *trace = call->traces->pdata[i];
            Place place = place_find(analysis, trace, 0, LISTING_NONE);
            if (place.own && trace->sites[place.depth] == call)
                charge_place(analysis, &cause, &place, trace_take(trace, 1));
        }
    }
}

static void find(Analysis *analysis)
{
    g_autoptr(GPtrArray) compiled = compiled_gather(analysis, false);
    guint generated = 0;
    for (guint i = 0; i < compiled->len; i++)
        generated += method_is_generated(((const CodeVersion *)compiled->pdata[i])->method);
    g_autoptr(GArray) generators = stakes_new();
    double starting = 0, background = 0;
    for (guint i = 0; i < analysis->traces->len; i++) {
        Trace *trace = analysis->traces->pdata[i];
        guint depth;
        if (trace_cause(analysis, trace, &depth).role != ROLE_JIT)
            continue;
        if (!depth && analysis->profile->has_stacks)
            background += trace_take(trace, 1);
        else if (depth && generated >= MANY_GENERATED &&
                 moment_generates(compiled, trace->last_time))
            stakes_add(generators, analysis, trace, depth, NULL);
        else
            starting += trace_take(trace, 1);
    }
    generators_charge(analysis, generators, generated);
    start_charge(analysis, compiled, starting);
    background_charge(analysis, background);
}

const Kind kind_jit = {PRECEDENCE_EVENT, find};
