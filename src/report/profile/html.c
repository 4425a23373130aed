#include "report/profile/html.h"

#include "listing/annotate.h"
#include "report/annotate/annotate.h"
#include "report/format/html.h"
#include "report/format/json.h"
#include "report/phases.h"
#include "report/profile/profile.h"

/* Listings are added hottest first, until either limit is reached. */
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

/* Each is a part named after its method's place in the profile's `methods`. */
static void write_listings(FILE *out, const Summary *summary, Catalog *catalog)
{
    g_autofree guint *rows = g_new0(guint, summary->profile->methods->len);
    for (guint i = 0; i < summary->rows->len; i++)
        rows[summary_row(summary, i)->tally->method->index] = i;
    g_autoptr(GPtrArray) versions = sampled_versions(summary);
    AnnotateOptions options = {.filter = summary->filter};
    size_t bytes = 0;
    for (guint i = 0; i < MIN(versions->len, MOST_LISTINGS) && bytes < LISTING_BYTES; i++) {
        const CodeVersion *code = versions->pdata[i];
        g_autoptr(Listing) listing = annotate_code(summary->profile, code, catalog, &options, NULL);
        if (!listing)
            continue;
        g_autoptr(json_t) document = annotate_json(listing);
        g_autofree char *name = g_strdup_printf("listing-%u", rows[code->method->index]);
        bytes += html_part(out, name, document);
    }
}

void html_profile_write(FILE *out, const Summary *summary, const Phases *phases, Catalog *catalog,
                        bool phases_first)
{
    g_autoptr(json_t) profile_document = profile_json(summary);
    g_autoptr(json_t) phases_document = phases_json(phases);
    html_begin(out, phases_first ? "phases" : "profile");
    html_part(out, "profile", profile_document);
    html_part(out, "phases", phases_document);
    write_listings(out, summary, catalog);
    html_end(out);
}
