#include "explain/evidence/stakes.h"

#include <string.h>

#include "host/string_list.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The index of the incident's frame at that site, or -1. After a fault the address is the
 * instruction's own, where a call's is the next one's. */
static int incident_frame_at(const Incident *incident, const Site *site)
{
    const CodeVersion *code = site->body->code;
    for (uint32_t i = 0; i < incident->frame_count && code->process == incident->process; i++)
        if (incident->frames[i] - (code->start + site->offset) <= 1)
            return (int)i;
    return -1;
}

bool incident_passes(const Incident *incident, const Site *site)
{
    return incident_frame_at(incident, site) >= 0;
}

static bool incident_begins_at(const Analysis *analysis, const Incident *incident, const Site *site)
{
    int at = incident_frame_at(incident, site);
    const CodeVersion *inner = at > 0
                                   ? profile_code_at(analysis->profile, incident->process,
                                                     incident->frames[at - 1] - 1, incident->time)
                                   : NULL;
    return at >= 0 && (!inner || inner->method->role != ROLE_NONE);
}

/* The runtime's native methods have no names, and a fault makes no call at all. But the IL may tell
 * what the call was, and the runtime what happened there. */
static CodeRole errand_find(Analysis *analysis, const Site *site)
{
    int call = site_instruction(analysis, site);
    const char *target =
        call == LISTING_NONE ? NULL : listing_instruction(site->body->listing, call)->target;
    if (target && !strstr(target, " or ") && code_role_of_name(target))
        return code_role_of_name(target);
    const GArray *incidents = profile_incidents(analysis->profile);
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = &g_array_index(incidents, Incident, i);
        if (incident->kind != INCIDENT_WAIT && incident_begins_at(analysis, incident, site))
            return incident->kind == INCIDENT_THROW ? ROLE_EXCEPTION : ROLE_ALLOCATION;
    }
    return ROLE_RUNTIME;
}

SampleCause trace_cause(Analysis *analysis, const Trace *trace, guint *depth)
{
    SampleCause cause = sample_cause(analysis->profile, trace->sample);
    *depth = cause.site && cause.depth + 1 < trace->depth ? cause.depth + 1 : 0;
    Site *site = trace->sites[*depth];
    if (!*depth || (cause.role != ROLE_RUNTIME && cause.role != ROLE_NONE) ||
        analysis_is_slight(analysis, site->share))
        return cause;
    if (site->errand == ROLE_NONE)
        site->errand = errand_find(analysis, site);
    if (cause.role == ROLE_RUNTIME || site->errand == ROLE_EXCEPTION)
        cause.role = site->errand;
    return cause;
}

bool trace_passes(const Trace *trace, guint depth, const char *const *patterns)
{
    for (guint i = 0; i < MIN(depth + 1, trace->depth); i++)
        if (string_matches_any(trace_method(trace, i)->name, patterns))
            return true;
    return false;
}

void line_stakes_hide_callee(const LineStakes *line)
{
    for (Stake *stake = line->first; stake < line->end; stake++)
        stake->place.through = NULL;
}

GArray *stakes_new(void)
{
    return g_array_new(false, false, sizeof(Stake));
}

Stake *stakes_add(GArray *stakes, Analysis *analysis, Trace *trace, guint depth, const char *part)
{
    Stake stake = {trace, depth, place_find(analysis, trace, depth, LISTING_NONE), part};
    g_array_append_val(stakes, stake);
    return &g_array_index(stakes, Stake, stakes->len - 1);
}

static int stake_order(const void *left, const void *right)
{
    const Stake *a = left, *b = right;
    int order = place_order(&a->place, &b->place);
    order = order ? order : COMPARE(a->is_side_effect, b->is_side_effect);
    return order ? order : COMPARE(b->trace->left, a->trace->left);
}

void stakes_charge(GArray *stakes, Analysis *analysis,
                   Cause (*describe)(Analysis *analysis, const LineStakes *line), void *data,
                   Surcharge surcharge)
{
    g_array_sort(stakes, stake_order);
    for (guint next = 0; next < stakes->len;) {
        Stake *first = &g_array_index(stakes, Stake, next);
        LineStakes line = {first, first, .data = data};
        for (; next < stakes->len && place_order(&first->place, &line.end->place) == 0; next++) {
            line.share +=
                line.end->trace->left * (line.end->is_side_effect ? 1 : 1 + surcharge.rate);
            line.end++;
        }
        if (first->is_side_effect)
            continue;
        Cause cause = describe(analysis, &line);
        for (const Stake *stake = first; stake < line.end; stake++) {
            double share = trace_take(stake->trace, 1);
            cause.part = stake->part;
            charge_place(analysis, &cause, &stake->place, share);
            cause.part = surcharge.part;
            if (!stake->is_side_effect)
                charge_place(analysis, &cause, &stake->place, share * surcharge.rate);
        }
    }
}

/* An incident's stack may end before it reaches the line. */
static bool stake_has_incident(const Stake *stake, const Incident *incident)
{
    return incident_passes(incident, stake->trace->sites[stake->depth]) &&
           (incident->frame_count == INCIDENT_MAX_FRAMES ||
            incident_passes(incident, stake->trace->sites[MAX(stake->place.depth, stake->depth)]));
}

const Incident *stake_typical_incident(const Analysis *analysis, const Stake *stake,
                                       IncidentKind kind)
{
    const GArray *incidents = profile_incidents(analysis->profile);
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    const Incident *typical = NULL;
    guint most = 0;
    for (guint i = 0; i < incidents->len; i++) {
        const Incident *incident = &g_array_index(incidents, Incident, i);
        if (incident->kind != kind || !stake_has_incident(stake, incident))
            continue;
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, incident->type)) + 1;
        g_hash_table_insert(counts, (void *)incident->type, GUINT_TO_POINTER(count));
        if (count > most) {
            most = count;
            typical = incident;
        }
    }
    return typical;
}

/* Code in and under which no sample fell has no body, and is left out. */
Place incident_place(Analysis *analysis, const Incident *incident)
{
    Site sites[INCIDENT_MAX_FRAMES];
    g_autofree Trace *trace = g_malloc0(sizeof(Trace) + INCIDENT_MAX_FRAMES * sizeof(Site *));
    bool met_own = false;
    for (uint32_t i = 0; i < incident->frame_count && !met_own; i++) {
        uint64_t address = incident->frames[i] - 1;
        const CodeVersion *code =
            profile_code_at(analysis->profile, incident->process, address, incident->time);
        Body *body = code ? analysis_body(analysis, code) : NULL;
        if (!body)
            continue;
        met_own = body->own && body_listing(analysis, body);
        sites[i] = (Site){body, (uint32_t)(address - code->start), true};
        trace->sites[trace->depth++] = &sites[i];
    }
    Place place = place_find(analysis, trace, 0, LISTING_NONE);
    place.trace = NULL;
    return place;
}

bool incident_is_in_view(const Analysis *analysis, const Incident *incident, IncidentKind kind)
{
    const SampleFilter *filter = &analysis->filter;
    return incident->kind == kind && (!filter->pid || incident->process->pid == filter->pid) &&
           incident->time >= filter->from && (!filter->to || incident->time < filter->to);
}

void doubt_missing_reasons(Analysis *analysis)
{
    if (!profile_has_reasons(analysis->profile))
        doubts_add(analysis->doubts, "no-reasons",
                   "The recording does not have the runtime's own reasons, such as the types that "
                   "were thrown and why calls were not inlined. Record again to get them.");
}
