/* The warnings are for the commonest way to misread a .NET profile: timing code that the JIT has
 * not optimised yet, or never will. */
#include "profile/summary.h"

#include <inttypes.h>

#include "host/clock.h"
#include "profile/call_tree.h"
#include "profile/reasons.h"
#include "symbols/catalog.h"
#include "symbols/il.h"

enum {
    FEW_SAMPLES = 100,
    MOST_METHOD_WARNINGS = 3
};

static const double HOT_SHARE = 0.05;
static const double WARMING_SHARE = 0.25;

Tier tier_hottest(const uint64_t weights[TIER_COUNT])
{
    Tier hottest = TIER_UNKNOWN;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        if (weights[tier] > weights[hottest])
            hottest = tier;
    return hottest;
}

static uint64_t warming_weight(const uint64_t weights[TIER_COUNT])
{
    uint64_t sum = 0;
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        sum += tier_is_warming(tier) ? weights[tier] : 0;
    return sum;
}

static bool method_was_optimised(const Method *method)
{
    for (guint i = 0; i < method->versions->len; i++)
        if (tier_is_optimised(((const CodeVersion *)method->versions->pdata[i])->tier))
            return true;
    return false;
}

static bool method_was_too_large(const Method *method)
{
    for (guint i = 0; i < method->versions->len; i++) {
        const CodeOrigin *origin = ((const CodeVersion *)method->versions->pdata[i])->origin;
        if (origin && origin->flags & COMPILED_TOO_LARGE)
            return true;
    }
    return false;
}

/* Why no length of run would get the method optimised, and what to do; NULL if that is not known.
 */
static const char *lasting_reason(const Method *method, Tier tier)
{
    const Module *module = method->token ? method->module : NULL;
    g_autoptr(Catalog) catalog = catalog_new();
    const Assembly *assembly =
        module ? catalog_assembly(catalog_module(catalog, module->path, module->mvid)) : NULL;
    MethodBody body = assembly ? assembly_method_body(assembly, method->token) : (MethodBody){0};
    if (assembly && tier == TIER_MIN_OPTS && assembly_is_debug_build(assembly))
        return "it is in a Debug build. Profile one made with -c Release";
    if (body.implementation & IMPLEMENTATION_NO_OPTIMIZATION)
        return "it is marked MethodImplOptions.NoOptimization";
    if (method_was_too_large(method) || il_excess(body.il, body.il_size, body.local_count).what)
        return "it is past the JIT's limits of size. Split it into smaller methods";
    if (assembly && tier == TIER_MIN_OPTS)
        return "the runtime was told so. Run without a debugger, and without DOTNET_JITMinOpts";
    return NULL;
}

static bool method_warn(Summary *summary, const SummaryRow *row)
{
    const MethodTally *method = row->tally;
    double share = tally_share(summary->tally, method->weight);
    Tier tier = tier_hottest(method->tier_weight);
    if (tier != TIER_MIN_OPTS && (!tier_is_warming(tier) || method_was_optimised(method->method)))
        return false;
    const char *reason = lasting_reason(method->method, tier);
    if (reason)
        doubts_add(summary->warnings, "minopts", "%s (%.0f%%) is never optimised (MinOpts): %s.",
                   row->label, 100 * share, reason);
    else if (tier == TIER_MIN_OPTS)
        doubts_add(summary->warnings, "minopts",
                   "%s (%.0f%%) was compiled without optimisation (MinOpts). If this is a Debug "
                   "build, profile one made with -c Release.",
                   row->label, 100 * share);
    else
        doubts_add(summary->warnings, "not-warm",
                   "%s (%.0f%%) never left %s code, so this is not the code of a warmed-up "
                   "program. Record a longer run.",
                   row->label, 100 * share, tier_name(tier));
    return true;
}

static void tiers_warn(Summary *summary)
{
    const Tally *tally = summary->tally;
    guint warned = 0;
    for (guint i = 0; i < summary->rows->len && warned < MOST_METHOD_WARNINGS; i++) {
        const SummaryRow *row = summary_row(summary, i);
        if (tally_share(tally, row->tally->weight) >= HOT_SHARE)
            warned += method_warn(summary, row);
    }
    double warming = tally_share(tally, warming_weight(tally->tier_weight));
    if (warned == 0 && warming >= WARMING_SHARE)
        doubts_add(summary->warnings, "not-warm",
                   "%.0f%% of the samples are in Tier0 or instrumented code: the program was still "
                   "warming up. Record a longer run, or leave out the start with --from.",
                   100 * warming);
}

void summary_doubt_lost(const Profile *profile, Doubts *doubts)
{
    if (profile->lost)
        doubts_add(doubts, "lost-samples",
                   "%" PRIu64 " samples were lost, which may skew the shares. Record with a "
                   "lower -F, or on a less busy machine.",
                   profile->lost);
}

static void samples_warn(Summary *summary)
{
    summary_doubt_lost(summary->profile, summary->warnings);
    if (summary->tally->samples > 0 && summary->tally->samples < FEW_SAMPLES)
        doubts_add(summary->warnings, "few-samples",
                   "With fewer than %d samples the shares are rough. Record for longer, or with "
                   "a higher -F.",
                   FEW_SAMPLES);
}

static char *conclusion_new(const Summary *summary)
{
    const char *event = summary_event(summary, summary->filter.event)->name;
    if (summary->rows->len == 0)
        return g_strdup_printf("There are no samples of %s%s.", event,
                               summary_event(summary, summary->filter.event)->samples
                                   ? " in this part of the recording"
                                   : "");
    double managed = tally_share(summary->tally, summary->tally->kind_weight[CODE_MANAGED]);
    for (guint i = 0; i < summary->rows->len; i++) {
        const SummaryRow *row = summary_row(summary, i);
        if (row->tally->method->kind == CODE_MANAGED && row->tally->weight > 0)
            return g_strdup_printf(
                "Managed code takes %.0f%% of %s; the hottest method is %s, with "
                "%.1f%%, mostly in %s.",
                100 * managed, event, row->label,
                100 * tally_share(summary->tally, row->tally->weight),
                tier_name(tier_hottest(row->tally->tier_weight)));
    }
    return g_strdup_printf("No sample of %s fell in managed code; the most went to %s.", event,
                           summary_row(summary, 0)->label);
}

static void row_clear(void *row)
{
    g_free(((SummaryRow *)row)->label);
}

static GArray *rows_new(const Tally *tally)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        void *name = (void *)tally_method(tally, rank)->method->name;
        if (!g_hash_table_add(seen, name))
            g_hash_table_add(shared, name);
    }
    GArray *rows = g_array_sized_new(false, false, sizeof(SummaryRow), tally->methods->len);
    g_array_set_clear_func(rows, row_clear);
    for (guint rank = 0; rank < tally->methods->len; rank++) {
        const Method *method = tally_method(tally, rank)->method;
        bool overloaded = g_hash_table_contains(shared, method->name);
        SummaryRow row = {tally_method(tally, rank),
                          g_strconcat(method->name, overloaded ? method->signature : "", NULL)};
        g_array_append_val(rows, row);
    }
    return rows;
}

static void hosts_mark(Summary *summary)
{
    g_autofree uint64_t *hosting = call_hosting_weights(summary->profile, &summary->filter);
    for (guint i = 0; i < summary->rows->len; i++) {
        SummaryRow *row = &g_array_index(summary->rows, SummaryRow, i);
        row->is_host = hosting[row->tally->method->index] > row->tally->total_weight / 2;
    }
}

static void events_tally(Summary *summary)
{
    const Profile *profile = summary->profile;
    summary->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)tally_free);
    summary->weights = g_new0(uint64_t, (size_t)profile->events->len * profile->methods->len);
    SampleFilter filter = summary->filter;
    for (filter.event = 0; filter.event < profile->events->len; filter.event++) {
        Tally *tally = tally_new(profile, &filter);
        g_ptr_array_add(summary->tallies, tally);
        for (guint rank = 0; rank < tally->methods->len; rank++) {
            const MethodTally *row = tally_method(tally, rank);
            summary->weights[(size_t)row->method->index * profile->events->len + filter.event] =
                row->weight;
        }
    }
    summary->tally = summary->tallies->pdata[summary->filter.event];
}

static double seconds_into(const Profile *profile, uint64_t time)
{
    return (double)(CLAMP(time, profile->start_time, profile->end_time) - profile->start_time) /
           NS_PER_SECOND;
}

Summary *summary_new(const Profile *profile, const SampleFilter *filter)
{
    Summary *summary = g_new0(Summary, 1);
    summary->profile = profile;
    summary->filter = *filter;
    summary->from_s = seconds_into(profile, filter->from);
    summary->to_s = seconds_into(profile, filter->to ? filter->to : PROFILE_FOREVER);
    events_tally(summary);
    summary->rows = rows_new(summary->tally);
    if (profile->has_stacks)
        hosts_mark(summary);
    summary->warnings = doubts_new();
    tiers_warn(summary);
    samples_warn(summary);
    summary->conclusion = conclusion_new(summary);
    return summary;
}

void summary_free(Summary *summary)
{
    if (!summary)
        return;
    g_array_unref(summary->rows);
    g_ptr_array_unref(summary->tallies);
    doubts_free(summary->warnings);
    g_free(summary->weights);
    g_free(summary->conclusion);
    g_free(summary);
}

static uint64_t row_total(const SummaryRow *row)
{
    return row->is_host ? row->tally->weight : row->tally->total_weight;
}

/* The tally's own order, by self time, breaks ties. */
static int row_compare(const void *left, const void *right, void *by_total)
{
    const MethodTally *a = ((const SummaryRow *)left)->tally;
    const MethodTally *b = ((const SummaryRow *)right)->tally;
    if (*(bool *)by_total && row_total(left) != row_total(right))
        return row_total(left) > row_total(right) ? -1 : 1;
    return (a > b) - (a < b);
}

void summary_sort(Summary *summary, bool by_total)
{
    summary->by_total = by_total;
    g_array_sort_with_data(summary->rows, row_compare, &by_total);
}

guint *summary_rows_by_method(const Summary *summary)
{
    guint *rows = g_new0(guint, summary->profile->methods->len);
    for (guint i = 0; i < summary->rows->len; i++)
        rows[summary_row(summary, i)->tally->method->index] = i;
    return rows;
}

double summary_event_share(const Summary *summary, const Method *method, guint event)
{
    size_t index = (size_t)method->index * summary->profile->events->len + event;
    return tally_share(summary->tallies->pdata[event], summary->weights[index]);
}
