#include "report/format/html.h"

#include <stdbool.h>
#include <string.h>

#include "host/embedded.h"
#include "report/format/json.h"

/* They share one scope. Only the last runs anything as it loads. */
static const char *const SCRIPTS[] = {
    "web/dom.js",     "web/address.js",  "web/search.js",   "web/table.js",    "web/chart.js",
    "web/tiers.js",   "web/flame.js",    "web/timeline.js", "web/findings.js", "web/listing.js",
    "web/profile.js", "web/variants.js", "web/scatter.js",  "web/winner.js",   "web/study.js",
    "web/explore.js", "web/compare.js",  "web/diff.js",     "web/main.js",
};

static char *script_new(void)
{
    GString *script = g_string_new("\"use strict\";\n");
    for (size_t i = 0; i < G_N_ELEMENTS(SCRIPTS); i++)
        g_string_append(script, embedded_text(SCRIPTS[i]));
    return g_string_free(script, false);
}

/* Copies the page's frame between two of its marks. NULL stands for its start or its end. */
static void write_frame(FILE *out, const char *from, const char *to)
{
    const char *frame = embedded_text("web/page.html");
    const char *start = from ? strstr(frame, from) + strlen(from) : frame;
    fwrite(start, 1, to ? (size_t)(strstr(start, to) - start) : strlen(start), out);
}

/* The browser runs our script and no other, and makes no request, whatever the data holds. */
static void write_policy(FILE *out)
{
    g_autofree char *script = script_new();
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)script, -1);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_checksum_get_digest(checksum, digest, &length);
    g_autofree char *encoded = g_base64_encode(digest, length);
    fprintf(out,
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'; script-src 'sha256-%s'\">",
            encoded);
}

void html_begin(FILE *out, const char *page)
{
    write_frame(out, NULL, "<!--policy-->");
    write_policy(out);
    write_frame(out, "<!--policy-->", "<!--style-->");
    fprintf(out, "<style>\n%s</style>", embedded_text("web/page.css"));
    write_frame(out, "<!--style-->", "<!--data-->");
    g_autoptr(json_t) name = json_string(page);
    html_part(out, "page", name);
}

typedef struct {
    FILE *out; /* NULL to count alone */
    size_t size;
} PartWriter;

/* With no '<' left in it, no text can end its script element or open a comment. */
static int write_escaped(const char *text, size_t size, void *data)
{
    static const char ESCAPE[] = "\\u003c";
    PartWriter *writer = data;
    for (size_t i = 0; i < size; i++) {
        size_t length = text[i] == '<' ? strlen(ESCAPE) : 1;
        writer->size += length;
        if (writer->out)
            fwrite_unlocked(text[i] == '<' ? ESCAPE : &text[i], 1, length, writer->out);
    }
    return 0;
}

static size_t write_document(FILE *out, const json_t *document)
{
    PartWriter writer = {out};
    json_dump_callback(document, write_escaped, &writer,
                       JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    return writer.size;
}

size_t html_part(FILE *out, const char *name, const json_t *document)
{
    fprintf(out, "<script type=\"application/json\" data-part=\"%s\">", name);
    size_t size = write_document(out, document);
    fputs("</script>\n", out);
    return size;
}

size_t html_part_size(const json_t *document)
{
    return write_document(NULL, document);
}

void html_end(FILE *out)
{
    g_autofree char *script = script_new();
    write_frame(out, "<!--data-->", "<!--script-->");
    fprintf(out, "<script>%s</script>", script);
    write_frame(out, "<!--script-->", NULL);
}
