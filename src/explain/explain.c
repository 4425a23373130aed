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
    LEAST_SCATTERED = 10,
    MOST_NAMED = 3,
    MOST_SHOWN = 7,
    MOST_HOT_METHODS = 5,
};

/* Shares of the time that was looked at. A small finding is worth listing where its method, or its
 * kind all over the program, costs much. */
static const double LISTED_SHARE = 0.01, LISTED_IN_COMPANY = 0.002, COMPANY_SHARE = 0.10;
static const double LISTED_OF_CODE = 0.02, SHOWN_SHARE = 0.03, FLAT_SHARE = 0.05;
static const double FINE_SCALE = 0.25;

ORDER_FALLING(finding_order, Finding *, (*it)->share);

/* In the whole, or beside the other instructions of its code. */
static bool finding_is_noticeable(const Analysis *analysis, const Finding *finding)
{
    double self = analysis_body(analysis, g_array_index(finding->spots, FindingSpot, 0).code)->self;
    if (self >= LISTED_SHARE * analysis->share && finding->share >= LISTED_OF_CODE * self)
        return analysis_samples(analysis, self) >= LEAST_SAMPLES;
    return finding->share >= LISTED_IN_COMPANY * analysis->share &&
           analysis_samples(analysis, finding->share) >= LEAST_IN_COMPANY;
}

static bool finding_is_listed(const Analysis *analysis, const GPtrArray *all,
                              const Finding *finding)
{
    if (finding->matters || (finding->share >= LISTED_SHARE * analysis->scale &&
                             analysis_samples(analysis, finding->share) >= LEAST_SAMPLES))
        return true;
    if (!finding->own || !finding_is_noticeable(analysis, finding))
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

/* The large ones matter, and what else is wrong in the first one's method. Where those in the
 * user's code are small but add up, the first few do. */
static void findings_choose(const Analysis *analysis, Explanation *explanation)
{
    double together = 0, largest = 0;
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        together += finding->own ? finding->share : 0;
        largest = MAX(largest, finding->own ? finding->share : 0);
    }
    bool is_flat = largest < 2 * COMPANY_SHARE * analysis->share &&
                   together - largest >= FLAT_SHARE * analysis->share;
    guint shown = 0;
    for (guint i = 0; i < explanation->findings->len && shown < MOST_SHOWN; i++) {
        const Finding *first = explanation_finding(explanation, 0);
        Finding *finding = explanation->findings->pdata[i];
        finding->matters |=
            finding->share >= SHOWN_SHARE * analysis->share ||
            (is_flat && finding->own && finding->share >= LISTED_SHARE * analysis->share) ||
            (first->matters && first->own && finding->method == first->method);
        shown += finding->matters;
    }
}

/* One finding for the small ones of a kind, which `largest` leads. NULL if they do not add up. */
static Finding *findings_gather(Analysis *analysis, const GPtrArray *small, const Finding *largest)
{
    g_autoptr(GString) places = g_string_new(NULL);
    double share = 0;
    guint count = 0;
    for (guint i = 0; i < small->len; i++) {
        const Finding *finding = small->pdata[i];
        if (!finding->own || !g_str_equal(finding->kind, largest->kind))
            continue;
        share += finding->share;
        const char *name =
            count < MOST_NAMED ? analysis_name(analysis, finding->method->name) : NULL;
        if (name && !strstr(places->str, name))
            g_string_append_printf(places, "%s%s", count ? ", " : "", name);
        count++;
    }
    if (share < SHOWN_SHARE * analysis->share || count < LEAST_SCATTERED)
        return NULL;
    Finding *whole = g_new(Finding, 1);
    *whole = (Finding){.kind = largest->kind,
                       .certainty = CERTAINTY_LIKELY,
                       .share = share,
                       .text = analysis_text(analysis,
                                             "Costs of the kind \"%s\" are spread over %u places, "
                                             "none of them large. The largest: %s",
                                             largest->kind, count, largest->text),
                       .remedy = largest->remedy,
                       .evidence = analysis_text(
                           analysis,
                           "The most is in %s. Give explain one of those names to see its lines.",
                           places->str),
                       .cause = "scattered",
                       .parts = g_array_new(false, false, sizeof(FindingPart)),
                       .spots = g_array_new(false, false, sizeof(FindingSpot))};
    return whole;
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
    g_autoptr(GHashTable) gathered = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < dropped->len; i++) {
        const Finding *finding = dropped->pdata[i];
        Finding *whole = finding->own && g_hash_table_add(gathered, (char *)finding->kind)
                             ? findings_gather(analysis, dropped, finding)
                             : NULL;
        if (whole)
            g_ptr_array_add(listed, whole);
    }
    g_ptr_array_sort(listed, finding_order);
    return listed;
}

ORDER_FALLING(hot_spot_order, HotSpot, it->share);

static HotSpot trace_spot(const Trace *trace)
{
    const Method *foreign = NULL;
    for (guint depth = 0; depth < trace->depth; depth++) {
        const Method *method = trace_method(trace, depth);
        if (trace->sites[depth]->body->own)
            return (HotSpot){method->name, true};
        if (!foreign && (method->kind == CODE_JIT || method->kind == CODE_GC ||
                         (method->token && method->module && !method->role)))
            foreign = method;
        if (trace->sites[depth]->body->is_host)
            break;
    }
    if (!foreign || foreign->kind != CODE_MANAGED)
        return (HotSpot){!foreign                    ? "the runtime and native code"
                         : foreign->kind == CODE_JIT ? "the JIT"
                                                     : "the garbage collector"};
    const char *slash = strrchr(foreign->module->path, '/');
    return (HotSpot){slash ? slash + 1 : foreign->module->path};
}

static GArray *hot_methods_find(const Analysis *analysis)
{
    GArray *hot = g_array_new(false, false, sizeof(HotSpot));
    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < analysis->traces->len; i++) {
        const Trace *trace = analysis->traces->pdata[i];
        HotSpot spot = trace_spot(trace);
        guint row = GPOINTER_TO_UINT(g_hash_table_lookup(rows, spot.name));
        if (row == 0) {
            row = g_array_append_val(hot, spot)->len;
            g_hash_table_insert(rows, (char *)spot.name, GUINT_TO_POINTER(row));
        }
        g_array_index(hot, HotSpot, row - 1).share += trace->share;
    }
    g_array_sort(hot, hot_spot_order);
    guint count = 0;
    while (count < MIN(hot->len, MOST_HOT_METHODS) &&
           g_array_index(hot, HotSpot, count).share > LISTED_SHARE * analysis->share)
        count++;
    return g_array_set_size(hot, count);
}

/* Why a finding's line has no text, and where Source Link says that it is. */
static void source_doubt_raise(Analysis *analysis, const Finding *finding)
{
    if (!finding->matters || !finding->file || finding->source)
        return;
    const CodeVersion *code = g_array_index(finding->spots, FindingSpot, 0).code;
    const Listing *listing = body_listing(analysis, analysis_body(analysis, code));
    g_autofree char *file = g_path_get_basename(finding->file);
    for (guint i = 0; listing && i < listing->notes->len; i++) {
        const Doubt *note = &listing->notes->items[i];
        if (strstr(note->text, file))
            doubts_add(analysis->doubts, note->code, "%s", note->text);
    }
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
        source_doubt_raise(analysis, finding);
        const Module *module = finding->own && !finding->file ? finding->method->module : NULL;
        if (!module || !finding->matters ||
            catalog_pdb(catalog_module(analysis->catalog, module->path, module->mvid)))
            continue;
        g_autofree char *file = g_path_get_basename(module->path);
        doubts_add(analysis->doubts, "no-lines",
                   "No PDB that matches %s was found, so its findings have no lines. If it has "
                   "moved, give --path-map.",
                   file);
    }
    summary_doubt_lost(profile, analysis->doubts);
    doubts_merge(analysis->doubts, profile->notes);
}

Explanation *explain_profile(const Profile *profile, Catalog *catalog,
                             const ExplainOptions *options)
{
    g_autoptr(Analysis) analysis =
        analysis_new(profile, &options->filter, catalog, options->focus, options->also_own);
    analysis->scale = analysis->share * (options->is_fine ? FINE_SCALE : 1);
    for (Precedence precedence = 0; precedence < PRECEDENCE_COUNT; precedence++)
        for (size_t i = 0; kinds[i]; i++)
            if (kinds[i]->precedence == precedence)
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
