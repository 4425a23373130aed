#include "explain/charge.h"

#include <string.h>

#include "host/clock.h"
#include "host/order.h"

typedef struct {
    Cause cause;
    Place place;
    double share;
} Charge;

double trace_take(Trace *trace, double portion)
{
    double taken = trace->left * CLAMP(portion, 0, 1);
    trace->left -= taken;
    return taken;
}

void charge_place(Analysis *analysis, const Cause *cause, const Place *place, double share)
{
    if (!(share > 0) && !cause->is_pressing)
        return;
    Charge charge = {*cause, *place, share};
    charge.cause.key = cause->key ? cause->key : cause->text;
    charge.place.through = cause->is_direct ? NULL : place->through;
    if (cause->scope == SCOPE_METHOD)
        place_widen(analysis, &charge.place);
    else if (cause->scope == SCOPE_PROGRAM)
        charge.place = (Place){.trace = place->trace};
    if (!analysis->charges)
        analysis->charges = g_array_new(false, false, sizeof(Charge));
    g_array_append_val(analysis->charges, charge);
}

static double charge(Analysis *analysis, const Cause *cause, Trace *trace, guint depth,
                     int instruction, double portion)
{
    double share = trace_take(trace, portion);
    if (share > 0) {
        Place place = place_find(analysis, trace, depth, instruction);
        charge_place(analysis, cause, &place, share);
    }
    return share;
}

double charge_trace(Analysis *analysis, const Cause *cause, Trace *trace, guint depth)
{
    return charge(analysis, cause, trace, depth, LISTING_NONE, 1);
}

double charge_site(Analysis *analysis, const Cause *cause, const Site *site, int instruction,
                   double portion)
{
    double share = 0;
    for (guint i = 0; i < site->traces->len; i++) {
        Trace *trace = site->traces->pdata[i];
        share += charge(analysis, cause, trace, trace_depth_of(trace, site), instruction, portion);
    }
    return share;
}

double charge_samples(Analysis *analysis, const Cause *cause, Body *body, int first, int last,
                      int instruction, double portion)
{
    double share = 0;
    for (guint i = 0; i < body->sites->len; i++) {
        const Site *site = body->sites->pdata[i];
        int at = site->is_call ? LISTING_NONE : site_instruction(analysis, site);
        if (at != LISTING_NONE && at >= first && at <= last)
            share += charge_site(analysis, cause, site, instruction, portion);
    }
    return share;
}

static int finding_order(const Charge *a, const Charge *b)
{
    int order = strcmp(a->cause.kind, b->cause.kind);
    order = order ? order : place_order(&a->place, &b->place);
    return order ? order : strcmp(a->cause.key, b->cause.key);
}

/* Within a finding, charges with the same words lie together. */
static int charge_order(const void *left, const void *right)
{
    const Charge *a = left, *b = right;
    int order = finding_order(a, b);
    order = order ? order : strcmp(a->cause.text, b->cause.text);
    return order ? order : g_strcmp0(a->place.through, b->place.through);
}

static void part_add(GArray *parts, const Charge *charge)
{
    guint i = 0;
    while (i < parts->len &&
           !g_str_equal(g_array_index(parts, FindingPart, i).name, charge->cause.part))
        i++;
    if (i == parts->len)
        g_array_append_val(parts, (FindingPart){charge->cause.part});
    g_array_index(parts, FindingPart, i).share += charge->share;
}

static void spot_add(GArray *spots, const Charge *charge)
{
    const FindingSpot spot = {charge->place.body->code, charge->place.offset};
    guint i = 0;
    while (i < spots->len && (g_array_index(spots, FindingSpot, i).code != spot.code ||
                              g_array_index(spots, FindingSpot, i).offset != spot.offset))
        i++;
    if (i == spots->len)
        g_array_append_val(spots, spot);
    g_array_index(spots, FindingSpot, i).share += charge->share;
}

ORDER_FALLING(part_order, FindingPart, it->share);
ORDER_FALLING(spot_order, FindingSpot, it->share);

/* One of those whose words have the most time behind them. */
static const Charge *leading_charge(const Charge *first, const Charge *end)
{
    const Charge *leader = first, *largest = first;
    double most = 0, run = 0;
    for (const Charge *charge = first; charge < end; charge++) {
        bool same = charge_order(charge, largest) == 0;
        run = charge->share + (same ? run : 0);
        largest = same && largest->share >= charge->share ? largest : charge;
        if (run > most) {
            most = run;
            leader = largest;
        }
    }
    return leader;
}

static const char *keep(Analysis *analysis, const char *text)
{
    return text ? g_string_chunk_insert_const(analysis->strings, text) : NULL;
}

static Finding *finding_join(Analysis *analysis, const Charge *first, const Charge *end,
                             const Charge *leader)
{
    const Cause *cause = &leader->cause;
    const Place *place = &leader->place;
    Finding *finding = g_new(Finding, 1);
    *finding = (Finding){.kind = cause->kind,
                         .certainty = cause->certainty,
                         .matters = cause->is_pressing,
                         .method = place->method,
                         .own = place->own,
                         .through = keep(analysis, place->through),
                         .text = keep(analysis, cause->text),
                         .remedy = keep(analysis, cause->remedy),
                         .evidence = keep(analysis, cause->evidence),
                         .cause = keep(analysis, cause->key),
                         .subject = cause->subject,
                         .parts = g_array_new(false, false, sizeof(FindingPart)),
                         .spots = g_array_new(false, false, sizeof(FindingSpot))};
    if (place->line) {
        g_autofree char *source = g_strdup(place->line->text);
        finding->file = keep(analysis, place->line->file);
        finding->line = place->line->number;
        finding->source = source ? keep(analysis, g_strstrip(source)) : NULL;
    }
    for (const Charge *charge = first; charge < end; charge++) {
        finding->share += charge->share;
        if (charge->cause.part)
            part_add(finding->parts, charge);
        if (charge->place.body)
            spot_add(finding->spots, charge);
    }
    g_array_sort(finding->parts, part_order);
    g_array_sort(finding->spots, spot_order);
    return finding;
}

static bool charges_recur(const Analysis *analysis, const Charge *first, const Charge *end)
{
    uint64_t from = PROFILE_FOREVER, to = 0;
    for (const Charge *charge = first; charge < end; charge++) {
        const Trace *trace = charge->place.trace;
        from = MIN(from, trace ? trace->sample->time : 0);
        to = MAX(to, trace ? trace->last_time : PROFILE_FOREVER);
    }
    return to - from >= MIN((analysis->last_time - analysis->first_time) / 3, NS_PER_SECOND);
}

GPtrArray *charges_join(Analysis *analysis)
{
    GPtrArray *findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    if (!analysis->charges)
        return findings;
    g_array_sort(analysis->charges, charge_order);
    const Charge *first = &g_array_index(analysis->charges, Charge, 0);
    for (const Charge *last = first + analysis->charges->len, *end; first < last; first = end) {
        double share = 0;
        for (end = first; end < last && finding_order(first, end) == 0; end++)
            share += end->share;
        const Charge *leader = leading_charge(first, end);
        if (share >= leader->cause.least_share * analysis->scale &&
            (!leader->cause.recurs || charges_recur(analysis, first, end)))
            g_ptr_array_add(findings, finding_join(analysis, first, end, leader));
    }
    return findings;
}
