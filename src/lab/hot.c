#include "lab/hot.h"

#include "code/code_hash.h"

#include <string.h>

#define NOTICEABLE_SHARE 0.02
/* Unless the user says otherwise, a method needs the first, and all together the second: with less,
 * no gain could be large enough to confirm. So do all beside one that has most of the time. */
#define LEAST_SHARE 0.01
#define LEAST_TOTAL_SHARE 0.05

enum {
    LISTED_METHODS = 5
};

static const CodeVersion *version_at(const Method *method, guint index)
{
    return g_ptr_array_index(method->versions, index);
}

static uint64_t code_weight(const Tally *tally, const CodeVersion *code)
{
    return code->index < tally->code_count ? tally->code_weight[code->index] : 0;
}

uint64_t hot_settled_at(const Profile *profile, const Tally *tally)
{
    uint64_t latest = 0;
    for (guint i = 0; i < tally->code_count; i++) {
        const CodeVersion *code = g_ptr_array_index(profile->code_versions, i);
        if (code->method->kind == CODE_MANAGED &&
            tally_share(tally, tally->code_weight[i]) >= NOTICEABLE_SHARE)
            latest = MAX(latest, code->load_time);
    }
    return latest;
}

bool hot_tier_may_climb(Tier tier)
{
    return tier_is_warming(tier) || tier == TIER_OSR || tier == TIER_READY_TO_RUN;
}

double hot_climbing_share(const Tally *tally)
{
    uint64_t weight = tally->kind_weight[CODE_JIT];
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        weight += hot_tier_may_climb(tier) ? tally->tier_weight[tier] : 0;
    return tally_share(tally, weight);
}

/* The optimised version with the most samples, the later one on a tie; or NULL. */
static const CodeVersion *optimised_code(const Tally *tally, const Method *method)
{
    const CodeVersion *best = NULL;
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeVersion *code = version_at(method, i);
        if (tier_is_optimised(code->tier) &&
            (!best || code_weight(tally, code) >= code_weight(tally, best)))
            best = code;
    }
    return best;
}

static double optimised_share(const Tally *tally, const Method *method)
{
    uint64_t weight = 0;
    for (guint i = 0; i < method->versions->len; i++)
        if (tier_is_optimised(version_at(method, i)->tier))
            weight += code_weight(tally, version_at(method, i));
    return tally_share(tally, weight);
}

/* A dynamic method has no token, so it cannot be found again in another process. */
static bool can_steer(const Method *method)
{
    return method->kind == CODE_MANAGED && method->token && method->module;
}

static int compare_by_share(const void *a, const void *b, void *tally)
{
    double first = optimised_share(tally, (*(const CodeVersion *const *)a)->method);
    double second = optimised_share(tally, (*(const CodeVersion *const *)b)->method);
    return (first < second) - (first > second);
}

static GPtrArray *candidates_find(const Profile *profile, const Tally *tally, const char *pattern)
{
    g_autoptr(GPtrArray) methods = tally_find_methods(tally, profile, pattern);
    GPtrArray *candidates = g_ptr_array_new();
    for (guint i = 0; i < methods->len; i++) {
        const Method *method = g_ptr_array_index(methods, i);
        const CodeVersion *code = optimised_code(tally, method);
        if (code && can_steer(method) && !method_is_harness(method) &&
            (pattern || code_weight(tally, code)))
            g_ptr_array_add(candidates, (void *)code);
    }
    g_ptr_array_sort_with_data(candidates, compare_by_share, (void *)tally);
    return candidates;
}

/* A steering rule covers every instantiation of a method, so only one can be under test. */
static bool shares_a_rule(const GPtrArray *chosen, const Method *method)
{
    for (guint i = 0; i < chosen->len; i++) {
        const Method *other = ((const CodeVersion *)chosen->pdata[i])->method;
        if (other->token == method->token &&
            memcmp(other->module->mvid, method->module->mvid, MVID_SIZE) == 0)
            return true;
    }
    return false;
}

static double least_share(const LabOptions *options, guint rank)
{
    if (options->method && rank == 0)
        return 0;
    return options->min_share > 0 ? options->min_share / (rank ? 4 : 1) : LEAST_SHARE;
}

double hot_total_share(const Tally *tally, const GPtrArray *chosen)
{
    double total = 0;
    for (guint i = 0; i < chosen->len; i++)
        total += optimised_share(tally, ((const CodeVersion *)chosen->pdata[i])->method);
    return total;
}

GPtrArray *hot_choose(const Profile *profile, const Tally *tally, const LabOptions *options)
{
    g_autoptr(GPtrArray) candidates = candidates_find(profile, tally, options->method);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < candidates->len && chosen->len < LAB_MOST_METHODS; i++) {
        const CodeVersion *code = g_ptr_array_index(candidates, i);
        if (optimised_share(tally, code->method) < least_share(options, chosen->len))
            break;
        if (!shares_a_rule(chosen, code->method) &&
            (!options->admits || options->admits(code->method, options->data)))
            g_ptr_array_add(chosen, (void *)code);
    }
    bool users_choice = options->method || options->min_share > 0;
    double total = hot_total_share(tally, chosen);
    double hottest =
        chosen->len ? optimised_share(tally, ((CodeVersion *)chosen->pdata[0])->method) : 0;
    if (!users_choice && total < LEAST_TOTAL_SHARE)
        g_ptr_array_set_size(chosen, 0);
    else if (!users_choice && !options->top && total - hottest < LEAST_TOTAL_SHARE && hottest > 0.5)
        g_ptr_array_set_size(chosen, 1);
    if (options->top && chosen->len > options->top)
        g_ptr_array_set_size(chosen, (int)options->top);
    return chosen;
}

static void note_other_matches(HotMethod *hot, const Profile *profile, const Tally *tally,
                               const Method *taken, const char *pattern)
{
    g_autoptr(GPtrArray) matches = tally_find_methods(tally, profile, pattern);
    g_ptr_array_remove(matches, (void *)taken);
    if (matches->len == 0)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(matches->len, LISTED_METHODS); i++) {
        const Method *method = g_ptr_array_index(matches, i);
        g_string_append_printf(names, "%s%s%s", i ? ", " : "", method->name, method->signature);
    }
    if (matches->len > LISTED_METHODS)
        g_string_append_printf(names, " and %u more", matches->len - LISTED_METHODS);
    doubts_add(hot->doubts, "several-matches", "'%s' also matches %s.", pattern, names->str);
}

guint hot_osr_rank(const CodeVersion *code)
{
    guint rank = 0;
    for (guint i = 0; version_at(code->method, i) != code; i++) {
        const CodeVersion *earlier = version_at(code->method, i);
        if (earlier->process == code->process)
            rank = earlier->tier == TIER_OSR ? rank + 1 : 0;
    }
    return rank;
}

HotMethod *hot_describe(const Profile *profile, const Tally *tally, const CodeVersion *code,
                        const char *pattern)
{
    const Method *method = code->method;
    HotMethod *hot = hot_method_new();
    memcpy(hot->mvid, method->module->mvid, MVID_SIZE);
    hot->token = method->token;
    hot->instantiation = g_strdup(method->instantiation);
    hot->name = g_strdup(method->name);
    hot->tier = code->tier;
    hot->share = optimised_share(tally, method);
    hot->live_size = code->size;
    if (code->tier == TIER_OSR) {
        hot->osr_rank = hot_osr_rank(code);
        doubts_add(hot->doubts, "osr",
                   "It ran as OSR code, having had too few calls to reach Tier1. In a "
                   "longer run it may get there, and the result need not hold.");
    }
    g_autoptr(Disasm) disasm =
        code->bytes ? disasm_new(code->bytes, code->size, code->start, NULL) : NULL;
    if (disasm)
        hot->live_shape = code_hash_shape(disasm);
    if (pattern)
        note_other_matches(hot, profile, tally, method, pattern);
    return hot;
}

static void explain_pattern(GString *text, const Profile *profile, const char *pattern)
{
    const Method *match = NULL;
    for (guint i = 0; i < profile->methods->len && !(match && match->versions->len); i++) {
        const Method *method = g_ptr_array_index(profile->methods, i);
        if (method->kind == CODE_MANAGED && !method_is_harness(method) &&
            method_matches(method, pattern))
            match = method;
    }
    if (!match)
        g_string_printf(text, "no method that ran matches '%s'", pattern);
    else if (match->versions->len == 0)
        g_string_printf(text, "%s was only ever inlined, so choose its caller", match->name);
    else if (!can_steer(match))
        g_string_printf(text, "%s is a dynamic method, which cannot be steered", match->name);
    else
        g_string_printf(text, "%s was not optimised while it was watched: it stayed in %s code",
                        match->name, tier_name(version_at(match, match->versions->len - 1)->tier));
}

static const char *where_it_ran(const MethodTally *entry)
{
    if (entry->method->kind != CODE_MANAGED)
        return code_kind_name(entry->method->kind);
    if (method_is_harness(entry->method))
        return "harness";
    return entry->method->token ? tier_name(entry->hottest->tier) : "dynamic method";
}

char *hot_explain_none(const Profile *profile, const Tally *tally, const LabOptions *options)
{
    GString *text = g_string_new(NULL);
    if (options->method)
        explain_pattern(text, profile, options->method);
    else if (options->min_share <= 0)
        g_string_assign(text, "no optimised method that can be steered is hot");
    else
        g_string_printf(text,
                        "no optimised method has %g%% of the samples (lower --threshold, or "
                        "choose one with --method)",
                        100 * options->min_share);
    for (guint i = 0; i < MIN(tally->methods->len, LISTED_METHODS); i++) {
        const MethodTally *entry = tally_method(tally, i);
        double percent = 100 * tally_share(tally, entry->weight);
        if (entry->hottest && (i == 0 || percent >= 0.5))
            g_string_append_printf(text, "%s%s %.0f%% (%s)",
                                   i ? ", " : ". Hottest: ", entry->method->name, percent,
                                   where_it_ran(entry));
    }
    return g_string_free(text, false);
}

const Method *hot_find_debug_build(const Tally *tally, Catalog *catalog)
{
    for (guint i = 0; i < tally->methods->len; i++) {
        const MethodTally *entry = tally_method(tally, i);
        const Module *module = entry->method->module;
        if (tally_share(tally, entry->tier_weight[TIER_MIN_OPTS]) < NOTICEABLE_SHARE || !module)
            continue;
        const Assembly *assembly =
            catalog_assembly(catalog_module(catalog, module->path, module->mvid));
        if (assembly && assembly_is_debug_build(assembly))
            return entry->method;
    }
    return NULL;
}
