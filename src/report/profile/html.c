#include "report/profile/html.h"

#include <stdlib.h>

#include "explain/explain.h"
#include "host/order.h"
#include "listing/annotate.h"
#include "profile/call_tree.h"
#include "report/explain/explain.h"
#include "report/format/html.h"
#include "report/format/json.h"
#include "report/phases.h"
#include "report/profile/html_listing.h"
#include "report/profile/profile.h"

enum {
    MOST_LISTINGS = 300,
    LISTING_BYTES = 4000000,
    MOST_CALLS = 150000
};

static const CodeVersion *finding_code(const Finding *finding)
{
    return finding->spots->len ? g_array_index(finding->spots, FindingSpot, 0).code : NULL;
}

typedef struct {
    const CodeVersion *code;
    double claim;
} Candidate;

ORDER_FALLING(stronger_first, Candidate, it->claim);

/* The code of the findings that matter, then of the others and of the rest, hottest first. */
static GArray *candidates_new(const Summary *summary, const Explanation *explanation)
{
    const Tally *tally = summary->tally;
    g_autofree double *claims = g_new0(double, tally->code_count);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const Finding *finding = explanation_finding(explanation, i);
        const CodeVersion *code = finding_code(finding);
        if (code)
            claims[code->index] += finding->matters + finding->share;
    }
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < tally->code_count; i++) {
        Candidate candidate = {summary->profile->code_versions->pdata[i],
                               claims[i] + tally_share(tally, tally->code_weight[i])};
        if (candidate.code->method->kind == CODE_MANAGED && candidate.claim > 0)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, stronger_first);
    return candidates;
}

/* Each is a part named after its method's place in the profile's `methods`. */
static void write_listings(FILE *out, const Summary *summary, const Explanation *explanation,
                           const guint *rows, Catalog *catalog)
{
    g_autoptr(GArray) candidates = candidates_new(summary, explanation);
    AnnotateOptions options = {.filter = summary->filter};
    size_t room = LISTING_BYTES;
    for (guint i = 0; i < MIN(candidates->len, MOST_LISTINGS); i++) {
        const CodeVersion *code = g_array_index(candidates, Candidate, i).code;
        g_autoptr(Listing) listing = annotate_code(summary->profile, code, catalog, &options, NULL);
        if (!listing)
            continue;
        listing_add_findings(listing, code, explanation);
        g_autoptr(json_t) document = html_listing_json(listing);
        guint version = 0;
        g_ptr_array_find(code->method->versions, code, &version);
        json_object_set_new(document, "version", json_integer(version + 1));
        g_autofree char *name = g_strdup_printf("listing-%u", rows[code->method->index]);
        if (html_part_size(document) <= room)
            room -= html_part(out, name, document);
    }
}

ORDER_FALLING(heavier_first, uint64_t, *it);

/* The greatest weight of a node that is left out, or 0 if all fit. */
static uint64_t calls_cut(const GArray *nodes)
{
    if (nodes->len <= MOST_CALLS)
        return 0;
    g_autofree uint64_t *weights = g_new(uint64_t, nodes->len);
    for (guint i = 0; i < nodes->len; i++)
        weights[i] = g_array_index(nodes, CallNode, i).total_weight;
    qsort(weights, nodes->len, sizeof *weights, heavier_first);
    return weights[MOST_CALLS];
}

/* The call tree, with the nodes too small to draw, since a search has to count them. To keep it
 * short it comes in columns, and gives a parent as the distance back, or 0 for none. */
static void write_calls(FILE *out, const Summary *summary, const guint *rows)
{
    g_autoptr(GArray) nodes = call_tree_new(summary->profile, &summary->filter, true);
    uint64_t cut = calls_cut(nodes), unit = UINT64_MAX;
    for (guint i = 1; i < nodes->len; i++)
        unit = MIN(unit, MAX(g_array_index(nodes, CallNode, i).total_weight, 1));
    g_autofree json_int_t *places = g_new0(json_int_t, nodes->len);
    json_t *back = json_array(), *methods = json_array(), *tiers = json_array();
    json_t *weights = json_array(), *tier_names = json_array();
    for (guint i = 1; i < nodes->len; i++) {
        const CallNode *node = &g_array_index(nodes, CallNode, i);
        if (node->total_weight <= cut)
            continue;
        places[i] = (json_int_t)json_array_size(back);
        json_array_append_new(back,
                              json_integer(node->parent ? places[i] - places[node->parent] : 0));
        json_array_append_new(methods, json_integer(rows[node->method->index]));
        json_array_append_new(tiers, json_integer(node->tier));
        json_array_append_new(weights, node->total_weight == unit
                                           ? json_integer(1)
                                           : json_real((double)node->total_weight / (double)unit));
    }
    for (Tier tier = 0; tier < TIER_COUNT; tier++)
        json_array_append_new(tier_names, json_string(tier_name(tier)));
    g_autoptr(json_t) document =
        json_pack("{sb sf so so so so so}", "whole", cut == 0, "unit",
                  tally_share(summary->tally, unit), "tier_names", tier_names, "back", back,
                  "methods", methods, "tiers", tiers, "weights", weights);
    html_part(out, "calls", document);
}

static void row_set(json_t *list, guint index, const Method *method, const guint *rows)
{
    json_object_set_new(json_array_get(list, index), "row",
                        json_integer(method ? (json_int_t)rows[method->index] : -1));
}

/* Overloads share a name, so each method comes with its place in `methods`. */
static void write_phases(FILE *out, const Phases *phases, const guint *rows)
{
    g_autoptr(json_t) document = phases_json(phases);
    for (guint i = 0; i < phases->phases->len; i++) {
        const GArray *methods = g_array_index(phases->phases, Phase, i).methods;
        json_t *phase = json_array_get(json_object_get(document, "phases"), i);
        for (guint at = 0; at < methods->len; at++)
            row_set(json_object_get(phase, "methods"), at,
                    g_array_index(methods, PhaseMethod, at).method, rows);
    }
    for (guint i = 0; i < phases->stale->len; i++)
        row_set(json_object_get(document, "stale"), i,
                g_array_index(phases->stale, PhaseStale, i).method, rows);
    html_part(out, "phases", document);
}

/* A finding also gives the place in `methods` of the method whose code holds it. */
static void write_findings(FILE *out, const Explanation *explanation, const guint *rows)
{
    g_autoptr(json_t) document = json_document_new();
    explanation_json_fill(document, explanation);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const CodeVersion *code = finding_code(explanation_finding(explanation, i));
        row_set(json_object_get(document, "findings"), i, code ? code->method : NULL, rows);
    }
    html_part(out, "findings", document);
}

static void page_write(FILE *out, const char *page, const Summary *summary, const Phases *phases,
                       const Explanation *explanation, Catalog *catalog)
{
    g_autofree guint *rows = summary_rows_by_method(summary);
    g_autoptr(json_t) document = profile_json(summary);
    json_object_del(document, "call_tree");
    html_begin(out, page);
    html_part(out, "profile", document);
    write_calls(out, summary, rows);
    write_phases(out, phases, rows);
    write_findings(out, explanation, rows);
    write_listings(out, summary, explanation, rows, catalog);
    html_end(out);
}

void html_profile_write(FILE *out, const Summary *summary, const Phases *phases, Catalog *catalog,
                        bool phases_first)
{
    g_autoptr(Explanation) explanation =
        explain_profile(summary->profile, catalog, &(ExplainOptions){summary->filter});
    page_write(out, phases_first ? "phases" : "profile", summary, phases, explanation, catalog);
}

void html_explanation_write(FILE *out, const Explanation *explanation, const SampleFilter *filter,
                            Catalog *catalog)
{
    g_autoptr(Summary) summary = summary_new(explanation->profile, filter);
    g_autoptr(Phases) phases = phases_find(explanation->profile, filter);
    page_write(out, "explain", summary, phases, explanation, catalog);
}
