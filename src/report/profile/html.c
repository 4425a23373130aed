#include "report/profile/html.h"

#include "explain/explain.h"
#include "listing/annotate.h"
#include "report/annotate/annotate.h"
#include "report/explain/explain.h"
#include "report/format/html.h"
#include "report/format/json.h"
#include "report/phases.h"
#include "report/profile/profile.h"

/* Listings are added hottest first, until either limit is reached; those of findings in any case.
 */
#define MOST_LISTINGS 300
#define LISTING_BYTES (4u << 20)

static int compare_weights(const void *a, const void *b, void *tally)
{
    const uint64_t *weights = ((const Tally *)tally)->code_weight;
    uint64_t left = weights[(*(const CodeVersion *const *)a)->index];
    uint64_t right = weights[(*(const CodeVersion *const *)b)->index];
    return (left < right) - (left > right);
}

static GPtrArray *sampled_versions(const Summary *summary)
{
    GPtrArray *versions = g_ptr_array_new();
    for (guint i = 0; i < summary->tally->code_count; i++) {
        CodeVersion *code = summary->profile->code_versions->pdata[i];
        if (code->method->kind == CODE_MANAGED && summary->tally->code_weight[i] > 0)
            g_ptr_array_add(versions, code);
    }
    g_ptr_array_sort_with_data(versions, compare_weights, (Tally *)summary->tally);
    return versions;
}

static const CodeVersion *finding_code(const Finding *finding)
{
    return finding->spots->len ? g_array_index(finding->spots, FindingSpot, 0).code : NULL;
}

/* Each is a part named after its method's place in the profile's `methods`. */
static void write_listings(FILE *out, const Summary *summary, const Explanation *explanation,
                           const guint *rows, Catalog *catalog)
{
    g_autoptr(GPtrArray) versions = sampled_versions(summary);
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const CodeVersion *code = finding_code(explanation_finding(explanation, i));
        if (code && g_hash_table_add(needed, (void *)code) &&
            !summary->tally->code_weight[code->index])
            g_ptr_array_add(versions, (void *)code);
    }
    AnnotateOptions options = {.filter = summary->filter};
    size_t bytes = 0;
    for (guint i = 0; i < versions->len; i++) {
        const CodeVersion *code = versions->pdata[i];
        if ((i >= MOST_LISTINGS || bytes >= LISTING_BYTES) && !g_hash_table_contains(needed, code))
            continue;
        g_autoptr(Listing) listing = annotate_code(summary->profile, code, catalog, &options, NULL);
        if (!listing)
            continue;
        listing_add_findings(listing, code, explanation);
        g_autoptr(json_t) document = annotate_json(listing);
        g_autofree char *name = g_strdup_printf("listing-%u", rows[code->method->index]);
        bytes += html_part(out, name, document);
    }
}

/* A finding also gives the place in `methods` of the method whose code holds it. */
static void write_findings(FILE *out, const Explanation *explanation, const guint *rows)
{
    g_autoptr(json_t) document = json_document_new();
    explanation_json_fill(document, explanation);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const CodeVersion *code = finding_code(explanation_finding(explanation, i));
        json_object_set_new(json_array_get(json_object_get(document, "findings"), i), "row",
                            json_integer(code ? (json_int_t)rows[code->method->index] : -1));
    }
    html_part(out, "findings", document);
}

static void page_write(FILE *out, const char *page, const Summary *summary, const Phases *phases,
                       const Explanation *explanation, Catalog *catalog)
{
    g_autofree guint *rows = g_new0(guint, summary->profile->methods->len);
    for (guint i = 0; i < summary->rows->len; i++)
        rows[summary_row(summary, i)->tally->method->index] = i;
    g_autoptr(json_t) profile_document = profile_json(summary);
    g_autoptr(json_t) phases_document = phases_json(phases);
    html_begin(out, page);
    html_part(out, "profile", profile_document);
    html_part(out, "phases", phases_document);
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
