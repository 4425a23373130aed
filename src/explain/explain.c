#include "explain/explain.h"

#include <string.h>

#include "explain/kind.h"
#include "profile/summary.h"

#define KIND(name) extern const Kind kind_##name;
#include "host/order.h"
#include "kinds.inc"
#undef KIND

static const Kind *const kinds[] = {
#define KIND(name) &kind_##name,
#include "kinds.inc" /* NOLINT(readability-duplicate-include) */
    NULL};

enum {
    FEW_SAMPLES = 200,
    LEAST_SAMPLES = 5, /* for a finding that stands alone */
    LEAST_IN_COMPANY = 2,
    MOST_SHOWN = 7,
    MOST_HOT_METHODS = 5,
};

/* Shares of the time that was looked at. A small finding is worth listing where its method, or its
 * kind all over the program, costs much. */
static const double LISTED_SHARE = 0.01, LISTED_IN_COMPANY = 0.0025, COMPANY_SHARE = 0.10;
static const double SHOWN_SHARE = 0.03;

ORDER_FALLING(finding_order, Finding *, (*it)->share);

static bool finding_is_listed(const Analysis *analysis, const GPtrArray *all,
                              const Finding *finding)
{
    if (finding->matters || (finding->share >= LISTED_SHARE * analysis->share &&
                             analysis_samples(analysis, finding->share) >= LEAST_SAMPLES))
        return true;
    if (finding->share < LISTED_IN_COMPANY * analysis->share || !finding->own ||
        analysis_samples(analysis, finding->share) < LEAST_IN_COMPANY)
        return false;
    double in_method = 0, of_kind = 0, largest = 0;
    for (guint i = 0; i < all->len; i++) {
        const Finding *other = all->pdata[i];
        in_method += other->method == finding->method ? other->share : 0;
        if (g_str_equal(other->kind, finding->kind) && other->own) {
            of_kind += other->share;
            largest = MAX(largest, other->share);
        }
    }
    return MAX(in_method, of_kind - largest) >= COMPANY_SHARE * analysis->share;
}

/* The large ones matter, and what else is wrong in the first one's method. Where all are small but
 * add up, the first few do. */
static void findings_choose(const Analysis *analysis, Explanation *explanation)
{
    double together;
    explanation_count(explanation, true, &together);
    guint shown = 0;
    for (guint i = 0; i < explanation->findings->len && shown < MOST_SHOWN; i++) {
        const Finding *first = explanation_finding(explanation, 0);
        Finding *finding = explanation->findings->pdata[i];
        bool is_flat = first->share < COMPANY_SHARE * analysis->share &&
                       together >= 2 * COMPANY_SHARE * analysis->share;
        finding->matters |= finding->share >= SHOWN_SHARE * analysis->share || is_flat ||
                            (first->matters && first->own && finding->method == first->method);
        shown += finding->matters;
    }
}

static GPtrArray *findings_rank(Analysis *analysis)
{
    g_autoptr(GPtrArray) all = charges_join(analysis);
    g_ptr_array_sort(all, finding_order);
    GPtrArray *listed = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    g_autoptr(GPtrArray) dropped = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    g_ptr_array_set_free_func(all, NULL);
    for (guint i = 0; i < all->len; i++)
        g_ptr_array_add(finding_is_listed(analysis, all, all->pdata[i]) ? listed : dropped,
                        all->pdata[i]);
    return listed;
}

ORDER_FALLING(hot_method_order, MethodShare, it->share);

static GArray *hot_methods_find(const Analysis *analysis)
{
    GArray *hot = g_array_new(false, true, sizeof(MethodShare));
    g_array_set_size(hot, analysis->profile->methods->len);
    for (guint i = 0; i < analysis->traces->len; i++) {
        const Trace *trace = analysis->traces->pdata[i];
        guint depth = 0;
        while (depth < trace->depth && !trace->sites[depth]->body->own)
            depth++;
        const Method *method = trace_method(trace, depth < trace->depth ? depth : 0);
        MethodShare *entry = &g_array_index(hot, MethodShare, method->index);
        *entry = (MethodShare){method, entry->share + trace->share};
    }
    g_array_sort(hot, hot_method_order);
    guint count = 0;
    while (count < MIN(hot->len, MOST_HOT_METHODS) &&
           g_array_index(hot, MethodShare, count).share > LISTED_SHARE * analysis->share)
        count++;
    return g_array_set_size(hot, count);
}

static void doubts_raise(Analysis *analysis, const GPtrArray *findings)
{
    const Profile *profile = analysis->profile;
    if (!profile->has_stacks)
        doubts_add(analysis->doubts, "no-stacks",
                   "The recording has no call stacks, so time in the runtime, the framework and "
                   "packages is not traced to your lines. Record with -g.");
    if (analysis_samples(analysis, analysis->share) < FEW_SAMPLES)
        doubts_add(analysis->doubts, "few-samples",
                   "With fewer than %d samples the shares are rough, and small costs do not show. "
                   "Run for longer, or sample more often with -F.",
                   FEW_SAMPLES);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        const Module *module = finding->own && !finding->file ? finding->method->module : NULL;
        const char *problem =
            module && finding->matters
                ? catalog_problem(catalog_module(analysis->catalog, module->path, module->mvid))
                : NULL;
        if (problem)
            doubts_add(analysis->doubts, "no-lines", "%s", problem);
    }
    summary_doubt_lost(profile, analysis->doubts);
    doubts_merge(analysis->doubts, profile->notes);
}

Explanation *explain_profile(const Profile *profile, Catalog *catalog,
                             const ExplainOptions *options)
{
    g_autoptr(Analysis) analysis =
        analysis_new(profile, &options->filter, catalog, options->focus, options->also_own);
    for (Turn turn = 0; turn < TURN_COUNT; turn++)
        for (size_t i = 0; kinds[i]; i++)
            if (kinds[i]->turn == turn)
                kinds[i]->find(analysis);

    guint event = options->filter.event;
    Explanation *explanation = g_new(Explanation, 1);
    *explanation =
        (Explanation){.profile = profile,
                      .focus = options->focus,
                      .samples = analysis->samples,
                      .event = event < profile->events->len
                                   ? g_array_index(profile->events, ProfileEvent, event).name
                                   : "",
                      .findings = findings_rank(analysis),
                      .hot_methods = hot_methods_find(analysis)};
    findings_choose(analysis, explanation);
    doubts_raise(analysis, explanation->findings);
    explanation->doubts = g_steal_pointer(&analysis->doubts);
    explanation->strings = g_steal_pointer(&analysis->strings);
    return explanation;
}
