/*
 * Makes listings from a recording, or loads one from the body of a blob, and renders them in every
 * form. The body is deflated here, since mutations of deflated bytes get nowhere.
 */
#include "listing/annotate.h"
#include "profile/recording.h"
#include "report/annotate/annotate.h"
#include "report/annotate/diff.h"
#include "report/format/json.h"
#include "symbols/bytes.h"

enum {
    MAX_LISTINGS = 4
};

static void render(const Listing *listing, const Listing *other)
{
    FILE *out = fopen("/dev/null", "w");
    for (AnnotateView view = ANNOTATE_HOT; view <= ANNOTATE_SOURCE; view++)
        annotate_print(out, listing, view);
    json_decref(annotate_json(listing));
    g_autoptr(ListingDiff) diff = listing_diff_new(other, listing);
    diff_print(out, diff, "before", "after");
    json_decref(diff_json(diff));
    fclose(out);
}

static void read_recording(const Profile *profile)
{
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Listing) previous = listing_new("", "");
    guint count = profile->code_versions->len;
    for (guint i = count, made = 0; i-- > 0 && made < MAX_LISTINGS;) {
        const CodeVersion *code = profile->code_versions->pdata[i];
        g_autoptr(Listing) listing = annotate_code(profile, code, catalog, NULL, NULL);
        if (!listing)
            continue;
        made++;
        render(listing, previous);
        g_autoptr(GBytes) blob = listing_save(listing);
        listing_free(previous);
        previous = listing_load(blob, NULL);
        g_assert_nonnull(previous);
    }
}

static void read_blob_body(const uint8_t *data, uint32_t size)
{
    GByteArray *packed = g_byte_array_append(g_byte_array_new(), (uint8_t *)"JSLS\1\0\0\0", 8);
    g_byte_array_append(packed, (uint8_t *)&size, sizeof size);
    bytes_deflate(packed, data, size);
    g_autoptr(GBytes) blob = g_byte_array_free_to_bytes(packed);
    g_autoptr(Listing) listing = listing_load(blob, NULL), empty = listing_new("", "");
    if (listing)
        render(listing, empty);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Profile) profile = recording_parse(data, size, NULL);
    if (profile)
        read_recording(profile);
    else
        read_blob_body(data, (uint32_t)size);
    return 0;
}
