/*
 * .NET 10 does not say where each inlinee was called, but the caller's IL does.
 *
 * The JIT inlines a method's calls in IL order, so the inlinees of one caller are a subsequence of
 * its calls. An inlinee is placed when only one call fits it, or when the order leaves only one.
 * Anything else stays unknown.
 */
#include "listing/lines_calls.h"

#include <string.h>

enum {
    MAX_PAIRS = 1 << 22, /* inlinees times calls of one caller; the JIT's own limits are lower */
    NO_CALL = -1,
};

CatalogModule *method_catalog_module(Catalog *catalog, const Method *method)
{
    if (!method || !method->module || !method->token)
        return NULL;
    return catalog_module(catalog, method->module->path, method->module->mvid);
}

/* A bracket at the start of a name is the compiler's, as in "<Main>b__0", and stays. */
char *method_name_plain(const char *name)
{
    GString *plain = g_string_new(NULL);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' && (depth > 0 || (at > name && !strchr(".+<", at[-1]))))
            depth++;
        else if (*at == '>' && depth > 0)
            depth--;
        else if (depth == 0)
            g_string_append_c(plain, *at);
    }
    return g_string_free(plain, false);
}

MethodCalls *method_calls_new(Catalog *catalog, const Method *method)
{
    CatalogModule *module = method_catalog_module(catalog, method);
    MethodCalls *calls = g_new0(MethodCalls, 1);
    calls->method = method;
    calls->assembly = module ? catalog_assembly(module) : NULL;
    size_t size = 0;
    const uint8_t *il =
        calls->assembly ? assembly_method_il(calls->assembly, method->token, &size) : NULL;
    calls->calls = il_find_calls(il, size);
    calls->names = g_ptr_array_new_full(calls->calls->len, g_free);
    for (guint i = 0; i < calls->calls->len; i++) {
        uint32_t token = g_array_index(calls->calls, IlCall, i).token;
        g_autofree char *name = assembly_method_name(calls->assembly, token);
        g_ptr_array_add(calls->names, method_name_plain(name ? name : ""));
    }
    return calls;
}

void method_calls_free(MethodCalls *calls)
{
    if (!calls)
        return;
    g_array_unref(calls->calls);
    g_ptr_array_unref(calls->names);
    g_free(calls);
}

CallFit method_calls_fit(const MethodCalls *calls, guint index, const Method *callee,
                         const char *plain_name)
{
    const IlCall *call = &g_array_index(calls->calls, IlCall, index);
    const char *called = calls->names->pdata[index];
    if (g_str_equal(called, plain_name)) {
        /* Within one module, a token tells overloads apart. */
        uint32_t definition = assembly_method_definition(calls->assembly, call->token);
        bool other = definition && callee && callee->module == calls->method->module &&
                     callee->token != definition;
        return other ? FIT_NONE : FIT_EXACT;
    }
    const char *member = strrchr(called, '.');
    if (!member || !call->is_virtual)
        return FIT_NONE;
    if (g_str_has_suffix(plain_name, member))
        return FIT_OVERRIDE;
    return g_str_equal(member, ".Invoke") ? FIT_DELEGATE : FIT_NONE;
}

/* One inlinee, and the calls that may be its own. */
typedef struct {
    uint32_t frame;
    GArray *candidates; /* int: indexes of calls, ascending */
    bool shares;        /* guards for several types can inline several methods at one call */
    int earliest, latest;
} Inlinee;

static void inlinee_clear(void *data)
{
    g_array_unref(((Inlinee *)data)->candidates);
}

#define candidate(inlinee, i) g_array_index((inlinee)->candidates, int, i)

static Inlinee inlinee_make(const LineTable *table, uint32_t frame, const MethodCalls *calls)
{
    const Method *method = g_array_index(table->frames, LineFrame, frame).method;
    g_autofree char *name = method_name_plain(method ? method->name : "");
    Inlinee inlinee = {.frame = frame, .candidates = g_array_new(false, false, sizeof(int))};
    CallFit best = FIT_DELEGATE;
    for (int i = 0; method && i < (int)calls->calls->len; i++) {
        CallFit fit = method_calls_fit(calls, (guint)i, method, name);
        if (fit > best)
            g_array_set_size(inlinee.candidates, 0);
        best = MAX(best, fit);
        if (fit == best)
            g_array_append_val(inlinee.candidates, i);
    }
    inlinee.shares = best != FIT_EXACT;
    return inlinee;
}

/* Gives each inlinee the first call that the ones before it leave. False if they run out. */
static bool place_early(GArray *inlinees)
{
    int previous = NO_CALL;
    bool shared = false;
    for (guint i = 0; i < inlinees->len; i++) {
        Inlinee *inlinee = &g_array_index(inlinees, Inlinee, i);
        int least = previous + !(shared && inlinee->shares);
        guint n = 0;
        while (n < inlinee->candidates->len && candidate(inlinee, n) < least)
            n++;
        if (n == inlinee->candidates->len)
            return false;
        previous = inlinee->earliest = candidate(inlinee, n);
        shared = inlinee->shares;
    }
    return true;
}

/* The same from the end. It cannot fail after place_early. */
static void place_late(GArray *inlinees)
{
    int next = G_MAXINT;
    bool shared = false;
    for (guint i = inlinees->len; i-- > 0;) {
        Inlinee *inlinee = &g_array_index(inlinees, Inlinee, i);
        int most = next - !(shared && inlinee->shares);
        guint n = inlinee->candidates->len - 1;
        while (n > 0 && candidate(inlinee, n) > most)
            n--;
        next = inlinee->latest = candidate(inlinee, n);
        shared = inlinee->shares;
    }
}

static void place_inlinees(LineTable *table, const GArray *frames, const MethodCalls *calls)
{
    g_autoptr(GArray) inlinees = g_array_new(false, false, sizeof(Inlinee));
    g_array_set_clear_func(inlinees, inlinee_clear);
    for (guint i = 0; i < frames->len; i++) {
        Inlinee inlinee = inlinee_make(table, g_array_index(frames, uint32_t, i), calls);
        if (inlinee.candidates->len > 0)
            g_array_append_val(inlinees, inlinee);
        else
            inlinee_clear(&inlinee);
    }
    bool ordered = place_early(inlinees);
    if (ordered)
        place_late(inlinees);

    for (guint i = 0; i < inlinees->len; i++) {
        const Inlinee *inlinee = &g_array_index(inlinees, Inlinee, i);
        int call = NO_CALL;
        if (inlinee->candidates->len == 1)
            call = candidate(inlinee, 0);
        else if (ordered && inlinee->earliest == inlinee->latest)
            call = inlinee->earliest;
        if (call != NO_CALL)
            g_array_index(table->frames, LineFrame, inlinee->frame).call.il_offset =
                (int32_t)g_array_index(calls->calls, IlCall, call).offset;
    }
}

void line_table_find_call_sites(LineTable *table, Catalog *catalog)
{
    guint count = table->frames->len;
    g_autofree GArray **unplaced = g_new0(GArray *, count); /* by parent */
    for (uint32_t i = 1; i < count; i++) {
        const LineFrame *frame = &g_array_index(table->frames, LineFrame, i);
        if (frame->call.il_offset >= 0)
            continue;
        if (!unplaced[frame->parent])
            unplaced[frame->parent] = g_array_new(false, false, sizeof(uint32_t));
        g_array_append_val(unplaced[frame->parent], i);
    }
    for (guint parent = 0; parent < count; parent++) {
        g_autoptr(GArray) frames = unplaced[parent];
        if (!frames)
            continue;
        g_autoptr(MethodCalls) calls =
            method_calls_new(catalog, g_array_index(table->frames, LineFrame, parent).method);
        if ((uint64_t)frames->len * calls->calls->len <= MAX_PAIRS)
            place_inlinees(table, frames, calls);
    }
}
