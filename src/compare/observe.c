#include "compare/observe.h"

#include "host/clock.h"
#include "host/order.h"

#include <math.h>

enum {
    MOST_METHODS = 100,
    MOST_INLINEES = 200
};

static const char *const kind_labels[CODE_KIND_COUNT] = {
    [CODE_RUNTIME] = "(runtime)",      [CODE_JIT] = "(JIT compiler)",
    [CODE_GC] = "(garbage collector)", [CODE_NATIVE] = "(native libraries)",
    [CODE_KERNEL] = "(kernel)",        [CODE_STUB] = "(dispatch stubs)",
    [CODE_UNKNOWN] = "(unknown code)",
};

/* A dynamic method has no token, so its name stands in. */
static char *method_id(const Method *method)
{
    g_autofree char *mvid =
        method->module ? g_base64_encode(method->module->mvid, MVID_SIZE) : g_strdup("");
    g_autofree char *id = g_strdup_printf("%s %x %s", mvid, method->token,
                                          method->token ? method->instantiation : method->name);
    return g_utf8_make_valid(id, -1);
}

static double optimised_s(const Method *method, uint64_t launch_ns)
{
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeVersion *code = method->versions->pdata[i];
        if ((code->tier == TIER_1 || code->tier == TIER_FULL_OPTS) && code->load_time >= launch_ns)
            return (double)(code->load_time - launch_ns) / NS_PER_SECOND;
    }
    return INFINITY;
}

static ObservedMethod observed_method_of(const Method *method, uint64_t launch_ns)
{
    return (ObservedMethod){.id = method_id(method),
                            .name = g_utf8_make_valid(method->name, -1),
                            .optimised_s = optimised_s(method, launch_ns)};
}

ORDER_FALLING(share_compare, ObservedMethod, it->share);

static void inlinees_gather(const CodeVersion *code, GHashTable *inlinees)
{
    for (uint32_t node = 1; node < code->inline_count; node++)
        if (code->inlines[node].method && g_hash_table_size(inlinees) < MOST_INLINEES)
            g_hash_table_add(inlinees, (void *)code->inlines[node].method);
}

static void kinds_add(GArray *methods, const Tally *tally)
{
    for (int kind = 0; kind < CODE_KIND_COUNT; kind++) {
        if (kind == CODE_MANAGED || tally->kind_weight[kind] == 0)
            continue;
        ObservedMethod whole = {.id = g_strdup(code_kind_name(kind)),
                                .name = g_strdup(kind_labels[kind]),
                                .share = tally_share(tally, tally->kind_weight[kind]),
                                .optimised_s = INFINITY};
        g_array_append_val(methods, whole);
    }
}

void observation_fill(Observation *observation, const Profile *profile, const SampleFilter *window,
                      uint64_t launch_ns)
{
    g_autoptr(Tally) tally = tally_new(profile, window);
    g_autoptr(GPtrArray) hot = g_ptr_array_new();
    g_autoptr(GHashTable) inlinees = g_hash_table_new(NULL, NULL);
    for (guint rank = 0; rank < tally->methods->len && hot->len < MOST_METHODS; rank++) {
        const MethodTally *entry = tally_method(tally, rank);
        if (entry->method->kind == CODE_MANAGED && entry->hottest) {
            g_ptr_array_add(hot, (void *)entry);
            inlinees_gather(entry->hottest, inlinees);
        }
    }
    for (guint i = 0; i < hot->len; i++) {
        const MethodTally *entry = hot->pdata[i];
        ObservedMethod method = observed_method_of(entry->method, launch_ns);
        method.share = tally_share(tally, entry->weight);
        method.tier = entry->hottest->tier;
        method.inlined = g_hash_table_remove(inlinees, entry->method);
        g_array_append_val(observation->methods, method);
    }
    GHashTableIter rest;
    g_hash_table_iter_init(&rest, inlinees);
    for (void *inlinee = NULL; g_hash_table_iter_next(&rest, &inlinee, NULL);) {
        ObservedMethod method = observed_method_of(inlinee, launch_ns);
        method.inlined = true;
        g_array_append_val(observation->methods, method);
    }
    kinds_add(observation->methods, tally);
    g_array_sort(observation->methods, share_compare);
    observation->samples = tally->samples;
}
